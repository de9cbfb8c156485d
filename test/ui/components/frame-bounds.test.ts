import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import type { Size } from '../../../src/ui/text/size.js';
import { anyTopView, anyViews } from '../any-view.js';
import { dashboardFrame, topFrame, withoutColours } from '../render.js';

/** Set FRAME_RUNS for a longer search. */
const RUNS = Number(process.env.FRAME_RUNS ?? 25);

/** stringWidth is slow, so it is spared the runs of characters that take one cell, all but the ends of each. */
function widthOf(row: string): number {
  const rest = row.replace(/([ -~─-■⠀-⣿])[ -~─-■⠀-⣿]+(?=[ -~─-■⠀-⣿])/g, '$1');
  return row.length - rest.length + stringWidth(rest);
}

function expectToFit(frame: string, size: Size): void {
  const text = withoutColours(frame);
  const rows = text.split('\n');
  // A frame without rows is an empty text, as is one with an empty row.
  expect(rows, text).toHaveLength(Math.max(1, size.rows - 1));
  expect(Math.max(...rows.map(widthOf)), text).toBeLessThanOrEqual(size.columns);
  expect(rows.join('')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]|NaN|undefined|Infinity/u);
}

test('for any size, state, keys and text, the dashboard fills all rows but one, fits, and holds only its own colours', () => {
  const property = fc.property(anyViews, (views) => {
    for (const view of views) expectToFit(dashboardFrame(view), view.size);
  });
  fc.assert(property, { seed: 2, numRuns: RUNS, endOnFailure: true });
});

test('for any size, keys and text, top fills all rows but one, fits, and holds only its own colours', () => {
  const property = fc.property(anyTopView, (view) => expectToFit(topFrame(view), view.size));
  fc.assert(property, { seed: 4, numRuns: RUNS, endOnFailure: true });
});
