import { expect, test } from 'vitest';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { initialUi, type View } from '../../src/ui/state/view.js';
import { press, screenOf } from './driver.js';
import { sampleSnapshot, sampleStage, sampleView, times } from './sample-view.js';

const STAGES = [1, 8, 32, 64].map((level, stage) => sampleStage(stage, level));
const SWEEP: Partial<Snapshot> = {
  level: { knob: 'concurrency', value: 128 },
  step: { number: 5, of: 6, searching: false },
  stages: [...STAGES, sampleStage(4, 128, { met: null })],
  slo: ['ttft<300ms'],
};
const SEARCH = { level: null, step: { number: 4, of: 7, searching: true } };

function sweep(changes: Partial<Snapshot> = {}, columns = 80, rows = 24, pane: 'stages' | null = null): View {
  const options = { readOnly: false, quitCancels: false, pane, browse: changes.state === 'interrupted' };
  const snapshot = sampleSnapshot({ ...SWEEP, ...changes });
  return sampleView({ options, ui: initialUi(options), size: { columns, rows }, snapshot });
}

test.each([
  ['concurrency', 1, '+ + + + = +', 12],
  ['concurrency', 50, '-', 48],
  ['concurrency', 50, '+', 64],
  ['rate', 0.5, '+ +', 1],
  ['rate', 1, '- - -', 0.3],
  ['rate', 40, '+ + + -', 70],
] as const)('%s %d, then %s, is %d at once', (knob, value, keys, wanted) => {
  const { view, effects } = press(keys, sweep({ level: { knob, value } }));
  expect([view.wantedLoad, effects]).toEqual([{ knob, value: wanted, step: 5 }, []]);
  expect(screenOf(view)).toContain(`→ ${knob} ${wanted}`);
});

test.each<[Partial<Snapshot>, string, string, string]>([
  [SEARCH, '+', '--find-max chooses', '+/- load'],
  [{ level: null, step: null }, '-', 'no rate or concurrency', '+/- load'],
  [{ step: null }, '>', 'Only a --sweep', '> skip'],
  [{ warmup: { issued: 1, planned: 9 } }, '>', 'warm-up', '> skip'],
  [{ state: 'draining' }, '+', 'no more requests', '+/- load'],
  [{ state: 'interrupted' }, '+', 'has ended', '+/- load'],
])('a key that cannot act says why and is not offered: %j %s', (changes, key, reason, hint) => {
  expect(press(key, sweep(changes)).effects).toEqual([expect.stringContaining(reason)]);
  expect(screenOf(sweep(changes))).not.toContain(hint);
  expect(screenOf(sweep())).toContain(hint);
});

test('the ladder has a lowest rung', () => {
  const { effects } = press('- -', sweep({ level: { knob: 'concurrency', value: 2 } }));
  expect(effects).toEqual(['The keys go no lower than concurrency 1.']);
});

test('a skip asks, and its answer does not hit the next step', () => {
  expect(press('> n > y', sweep()).effects).toEqual([{ verb: 'skip' }]);
  const next = { ...sweep({ step: { number: 6, of: 6, searching: false } }), ui: press('>', sweep()).view.ui };
  expect(press('y', next).effects).toEqual([expect.stringContaining('That step has already ended')]);
});

test.each([30, 40, 80, 132, 200])('at %d columns the header has the step and the SLO', (columns) => {
  const top = (changes = {}) => screenOf(sweep(changes, columns)).split(/^[─━]/m)[0];
  expect(top()).toMatch(/step 5\/6.*SLO +25% .*8.00\/s +75% missed/s);
  expect(top(SEARCH)).toContain('search 4/~7');
  expect(top({ stages: STAGES })).toContain('MISSED');
  expect(top({ stages: STAGES.slice(0, 1) })).not.toMatch(/missed/i);
});

test.each([
  [80, 24, null],
  [200, 50, null],
  [30, 24, 'stages'],
] as const)('at %dx%d the curve and the table tell the stages apart without colour', (columns, rows, pane) => {
  const screen = screenOf(sweep({}, columns, rows, pane));
  for (const point of [/✓32|32✓/, /✕64|64✕/, /○128|128○/]) expect(screen).toMatch(point);
  expect(screen).toMatch(/✕ +64 .*4,096 .*1.50 s .*50%/);
});

test('one stage has no place and no label; several have both', () => {
  const single = sweep({ step: null, stages: STAGES.slice(0, 1) });
  expect(screenOf(single)).not.toMatch(/stage/i);
  expect(screenOf(single, '7')).toMatch(/7 Stages.*○1/s);
  expect(screenOf(sweep({ step: null }))).toMatch(/this stage +p50.*7 Stages/s);
});

test('slow jobs are counted by the minute, and an ended session has no stage under way', () => {
  const none = { p50: null, p99: null };
  const job = { samples_per_s: 0.1, output_tokens_per_s: null, ttft_ms: none, tpot_ms: none, met: null };
  const stages = times(2, (stage) => sampleStage(stage, stage + 1, job));
  const screen = screenOf(sweep({ target: 'command', state: 'interrupted', slo: null, stages }, 80, 24, 'stages'));
  expect(screen).toMatch(/done\/min +duration p50.*● +2 .*6.00 +1.04 s/s);
  expect(screen).not.toMatch(/○|tok\/s|TTFT/);
});

test('a long table keeps the last stage in sight, and scrolls', () => {
  const view = sweep({ stages: times(40, (stage) => sampleStage(stage, stage + 1)) });
  expect(screenOf(view, '7 g')).toMatch(/ 1–\d+ of 40/);
  for (const keys of ['', '7 g f', '7 g G']) expect(screenOf(view, keys)).toMatch(/–40 of 40/);
});
