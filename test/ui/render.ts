// Renders the screens as the apps do, but once and without a terminal.
import { renderToString } from 'ink';
import { createElement } from 'react';
import { Dashboard } from '../../src/ui/components/dashboard.js';
import { Top } from '../../src/ui/components/top/top.js';
import { BINDINGS } from '../../src/ui/keys/bindings.js';
import { hintsFor } from '../../src/ui/keys/dispatch.js';
import { TOP_BINDINGS } from '../../src/ui/keys/top/bindings.js';
import { topHintsFor } from '../../src/ui/keys/top/dispatch.js';
import { layoutOf } from '../../src/ui/layout/layout.js';
import { topLayoutOf } from '../../src/ui/layout/top-layout.js';
import type { TopView } from '../../src/ui/state/top.js';
import type { View } from '../../src/ui/state/view.js';
// This import makes Ink draw in colour, as it does in the product.
import '../../src/ui/terminal/mount.js';
import { themedFrame } from '../../src/ui/terminal/spans.js';
import type { Theme } from '../../src/ui/terminal/theme.js';

export const COLOUR: Theme = { colour: true, ascii: false, theme: 'dark' };

export function dashboardFrame(view: View, onMeasure = (_rows: number) => {}): string {
  const props = { view, layout: layoutOf(view), bindings: BINDINGS, hints: hintsFor(view), onMeasure };
  return renderToString(createElement(Dashboard, props), view.size);
}

export function topFrame(view: TopView, onMeasure = (_rows: number) => {}): string {
  const props = { view, layout: topLayoutOf(view), bindings: TOP_BINDINGS, hints: topHintsFor(view), onMeasure };
  return renderToString(createElement(Top, props), view.size);
}

export function withoutColours(text: string): string {
  return text.replace(/\p{Cc}\[[\d;]*m/gu, '');
}

/** The text that a terminal shows of a frame. */
export function plain(frame: string, ascii = false): string {
  return withoutColours(themedFrame(frame, { ...COLOUR, colour: false, ascii }));
}

/** Returns the view with the height of its open help or details, which only rendering can tell. */
export function measured<State>(view: State, frameOf: (view: State, onMeasure: (rows: number) => void) => string) {
  let scrollRows = 0;
  frameOf(view, (rows) => {
    scrollRows = rows;
  });
  return { ...view, scrollRows };
}

/** Only these keys depend on that height, so the others are spared a frame. */
export const SCROLLING_KEYS = ['up', 'down', 'k', 'j', 'page-up', 'page-down', 'home', 'end', 'g', 'G'];
