import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { fastInk } from '../../scripts/fast-ink-plugin.js';
import { cellsIn } from '../../src/ui/terminal/painter.js';
import { spansOf } from '../../src/ui/terminal/spans.js';
import { anyTopView, anyViews } from './any-view.js';
import { press } from './driver.js';
import * as stock from './render.js';
import { pressInTop, sampleTop } from './sample-machine.js';
import { jobsOn, SWEEP, sampleLog, sized } from './sample-view.js';

/** Set FRAME_RUNS for a longer search. */
const RUNS = Number(process.env.FRAME_RUNS ?? 20);

const folder = mkdtempSync(join(tmpdir(), 'benchtop-fast-ink-'));
let fast: typeof stock;
let bundled: string[];

beforeAll(async () => {
  const { metafile } = await build({
    entryPoints: [join(import.meta.dirname, 'render.ts')],
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    metafile: true,
    plugins: [fastInk],
    external: ['react-devtools-core'],
    define: { 'process.env.NODE_ENV': '"production"' },
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
  bundled = Object.keys(metafile.inputs);
  fast = await import(join(folder, 'render.mjs'));
});
afterAll(() => rmSync(folder, { recursive: true }));

/** Returns each row as runs of cells in one style. The style of a space counts only where it can be seen. */
function cellsOfFrame(frame: string): string[] {
  return frame.split('\n').map((row) => {
    let style = '';
    const cells = cellsIn(spansOf(row, stock.COLOUR)).map(({ text, sgr }) => {
      if (sgr === style || (text === ' ' && [sgr, style].every(isInvisibleOnSpace))) return text;
      style = sgr;
      return `<${sgr}>${text}`;
    });
    return cells.join('').trimEnd();
  });
}

function isInvisibleOnSpace(sgr: string): boolean {
  return /^((1|2|3[0-7])(;|$))*$/.test(sgr);
}

function expectSameCells<State>(view: State, frameOf: (ink: typeof stock) => (view: State) => string): void {
  expect(cellsOfFrame(frameOf(fast)(view))).toEqual(cellsOfFrame(frameOf(stock)(view)));
}

const dashboard = ({ dashboardFrame }: typeof stock) => dashboardFrame;
const top = ({ topFrame }: typeof stock) => topFrame;

test("the bundle has the stand-ins in place of Ink's own modules", () => {
  const named = (pattern: RegExp) => bundled.filter((path) => pattern.test(path));
  expect(named(/terminal\/fast-ink\.ts$|\/ink\/build\/renderer\.js$/)).toHaveLength(2);
  expect(named(/\/ink\/build\/(output|measure-text|wrap-text|sanitize-ansi)\.js$|\/widest-line\//)).toEqual([]);
});

test.each([
  ['a server run', sized(80, 24), ['', '? j j', '1 right enter j j j', 'enter', '2 enter', '5 left', 'x']],
  ['a sweep', sized(200, 50, SWEEP), ['']],
  ['jobs in a side pane', sized(40, 20, jobsOn(3)), ['', '1 j x', 'ctrl-c']],
])('both draw the same cells for %s', (_, view, presses) => {
  for (const keys of presses) expectSameCells(press(keys, view).view, dashboard);
});

test('both draw the same cells for a log with colours, wide characters and lines that are cut', () => {
  // No text is both bold and dim, since stock Ink then loses one of the two.
  const lines = [
    '\x1b[1;31merror\x1b[0m 日本語 ',
    '\x1b[44m back \x1b[38;5;208m👩‍👩‍👧',
    'x日',
    '\x1b[2mé\x1b[0;1mbold\x1b[0m\t',
  ];
  const log = sampleLog(lines.flatMap((line) => [line, line.repeat(30)]));
  for (const columns of [30, 31])
    for (const keys of ['', 'right', '/ r o'])
      expectSameCells(press(keys, { ...sized(columns, 12, {}, { pane: 'log' }), log }).view, dashboard);
});

test('both draw the same cells for the lists, the details and the help of top', () => {
  for (const keys of ['', 'G enter', '? j', 'G x', '/ p y']) expectSameCells(pressInTop(keys, sampleTop()), top);
});

test('both draw the same cells for the dashboard in any state, at any size and with any text', () => {
  const property = fc.property(anyViews, ([view]) => expectSameCells(view, dashboard));
  fc.assert(property, { seed: 3, numRuns: RUNS, endOnFailure: true });
});

test('both draw the same cells for top in any state, at any size and with any text', () => {
  const property = fc.property(anyTopView, (view) => expectSameCells(view, top));
  fc.assert(property, { seed: 5, numRuns: RUNS, endOnFailure: true });
});
