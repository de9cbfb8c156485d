import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { PANES } from '../../src/ui/panes/all.js';
import { layoutOf, sizeOf } from '../../src/ui/screens/layout.js';
import { initialUi, isLoaded, type View } from '../../src/ui/state/view.js';
import { paint } from '../../src/ui/widgets/line.js';
import { rule } from '../../src/ui/widgets/rule.js';
import { press, rowsOf, screenOf } from './driver.js';
import { sampleGpu, sampleSnapshot, sampleStage, sampleView, sampleWorker, times } from './sample-view.js';

const sized = (columns: number, rows: number, changes: Partial<Snapshot> = {}, view: Partial<View> = {}): View =>
  sampleView({ size: { columns, rows }, snapshot: sampleSnapshot(changes), ...view });
const footerOf = (view: View, keys = '') => screenOf(view, keys).split('\n').at(-1);
const simulated = (count: number) => times(count, (index) => ({ ...sampleGpu(index), simulated: true }));
const JOBS: Partial<Snapshot> = {
  ...{ target: 'command', elapsed_s: 198, workers: times(3, sampleWorker), gpus: [] },
  sampler: { state: 'unavailable', reason: 'the driver cannot be loaded, '.repeat(4) },
  samples: { planned: 200, queued: 136, in_flight: 3, completed: 33, failed: 24, cancelled: 4 },
};

/** How many rows a border says are out of sight. */
function hiddenBy(border: string): number {
  const [, from, to = from, total] = /(\d+)(?:–(\d+))? of (\d+)(?! up|\d)/.exec(border) ?? [];
  if (total) return Number(total) - (Number(to) - Number(from) + 1);
  return Number(/\+\d+|\d+(?= more)/.exec(border) ?? 0);
}

test('a border says that its list is cut, whatever its width, title and notes', () => {
  const words = fc.nat(40).map((length) => 'x'.repeat(length));
  const property = fc.property(fc.integer({ min: 3, max: 90 }), words, words, fc.nat(99), fc.nat(99), (...drawn) => {
    const [width, title, note, count, hidden] = drawn;
    const border = rule(title, [[note]], width, false, { first: 0, count, total: count + hidden });
    expect(hiddenBy(paint(border, width, { colour: false, ascii: false, theme: 'dark' }))).toBe(hidden);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('at any size, each list has all of its rows on the screen or counted in its border', () => {
  const counts = fc.tuple(fc.integer({ min: 1, max: 16 }), fc.integer({ min: 2, max: 12 }));
  const sizes = fc.tuple(fc.integer({ min: 14, max: 64 }), fc.integer({ min: 8, max: 30 }));
  const property = fc.property(sizes, counts, fc.constantFrom('', '2 G', 'x', '7'), (size, [gpus, count], keys) => {
    const view = sized(...size, {
      ...{ gpus: simulated(gpus), workers: times(count, sampleWorker) },
      stages: times(count, (stage) => sampleStage(stage, stage + 1)),
      warnings: times(count, () => ({ code: 'client_lag', message: '' })),
    });
    const lists = {
      2: [/71%/g, gpus],
      3: [/^[> ] w\d/gm, count],
      6: [/^warning/gm, count],
      7: [/^[✓○]/gm, count],
    } as const;
    for (const pane of screenOf(view, keys).split(/^(?=[─━] \d )/m)) {
      const [border = '', ...rows] = pane.split('\n');
      const [mark, total] = lists[Number(/^[─━] (\d)/.exec(border)?.[1]) as 2] ?? [];
      if (mark) expect((rows.join('\n').match(mark)?.length ?? 0) + hiddenBy(border), pane).toBe(total);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});

test('a cut list of GPUs is still marked as simulated, and a list of samples or details says where it stands', () => {
  const options = { ...sampleView().options, pane: 'gpus' } as const;
  const gpus = sized(30, 7, { gpus: simulated(16) }, { options, ui: initialUi(options) });
  expect(screenOf(gpus)).toMatch(/GPUs ━+ 7 more {2}simulated/);
  expect(screenOf(sized(30, 24), '1')).toMatch(/Queue ━+ 1–\d+ of 47/);
  expect(screenOf(sized(30, 24), '1 right enter')).toMatch(/Request 2 ━+ (\d+ more|\+\d+) +failed/);
});

test('ASCII names the arrow keys', () => {
  const view = sized(80, 60, {}, { ascii: true });
  expect(footerOf(view, '5')).toMatch(/up\/dn scroll +lt\/rt time/);
  expect(screenOf(view, '?')).toMatch(/up\/dn k j +select.*lt\/rt +change/s);
  expect(screenOf({ ...view, notice: { tone: 'refused', text: 'Press ← or →.' } })).toContain('Press Left or Right.');
});

test('a skip names the load, and stages of one load are numbered', () => {
  const course = { level: { knob: 'rate', value: 40 }, step: { number: 1, of: 3, searching: false } } as const;
  expect(screenOf(sized(80, 24, course), '>')).toContain('Skip the rest of the step at rate 40/s?');
  const stages = [sampleStage(0, 8), sampleStage(1, 8)];
  expect(screenOf(sized(80, 24, { stages }))).toMatch(/load +stage .*✓ +8 +0 .*○ +8 +1 /s);
});

test("the charts of slow jobs have the queue's unit, a steady pace and the latest duration", () => {
  const { view } = press('5', sized(80, 24, JOBS));
  const { history } = view.answers;
  if (!history?.answer) throw new Error('No history was asked for.');
  const ends = times(120, (second) => second % 6 === 0);
  const answer = {
    ...{ ...history.answer, span_s: 120, step_s: 1, output_tokens_per_s: [] },
    ...{ samples_per_s: ends.map(Number), latency_ms: ends.map((ended) => (ended ? 18_000 : null)) },
  };
  expect(screenOf(sized(80, 24, JOBS))).toContain('10.0 jobs/min');
  expect(rowsOf({ ...view, answers: { history: { ...history, answer } } }).join()).toMatch(
    /Throughput +10.0 jobs\/min over 36 s.*Duration +18.0 s/,
  );
});

test.each(['1', '1 right'])('with jobs at 80×24, %s leaves room for the workers and the log', (keys) => {
  const { view } = press(keys, sized(80, 24, JOBS));
  const [queue, gpus, workers, log] = (['queue', 'gpus', 'workers', 'log'] as const).map((name) =>
    sizeOf(layoutOf(view), name),
  );
  expect([gpus?.rows, workers?.rows]).toEqual([1, 3]);
  expect(log?.rows).toBeGreaterThanOrEqual(3);
  expect(queue && isLoaded(view) && PANES.queue.draw(view, queue).lines.length).toBe(queue?.rows);
});

test('30 columns keep every answer, the way back and the errors', () => {
  expect(screenOf(sized(30, 24), 'ctrl-c')).toMatch(/now\?\nd detach {2}s stop {2}c cancel\nn stay$/);
  expect(footerOf(sized(30, 24), '1 right enter')).toContain('esc back');
  expect(screenOf(sized(30, 24), '1 right')).toMatch(/# error\n +#2 http_500: Tell me about/);
});

test.each([30, 80])('at %d columns the footer names a worker that is out of sight', (columns) => {
  const view = sized(columns, 24);
  expect(footerOf(view)).not.toContain('w0');
  for (const keys of ['2 z', '5', '?', '1 enter']) expect(footerOf(view, keys)).toContain('p pause w0');
  for (const keys of ['1 j j enter', '1 enter right']) {
    expect(screenOf(view, keys)).toMatch(/worker w1.*p pause w1/s);
    expect(press(`${keys} p`, view).effects).toEqual([{ verb: 'pause', worker: 'w1' }]);
  }
});

test('an interrupted session has its pace, and says what each count and column is', () => {
  const options = { ...sampleView().options, browse: true };
  const view = sized(80, 24, { ...JOBS, state: 'interrupted' }, { options, ui: initialUi(options) });
  expect(screenOf(view)).toMatch(/61\/200 ended +24 failed +4 cancelled.*10.0 jobs\/min.*took +input\n/s);
  expect(screenOf(view, '1 z j G')).toMatch(/took +(input or )?error\n/);
});
