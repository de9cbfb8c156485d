import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import type { View } from '../../../src/ui/state/view.js';
import { screenOf } from '../driver.js';
import { STAGES, SWEEP, sampleGpu, sampleStage, sampleWorker, sized, times } from '../sample-view.js';

const SEARCH = { level: null, step: { number: 4, of: 7, searching: true } };

function sweep(changes: Partial<Snapshot> = {}, columns = 80, rows = 24, pane: 'stages' | null = null): View {
  return sized(columns, rows, { ...SWEEP, ...changes }, { pane, browse: changes.state === 'interrupted' });
}

test.each([30, 40, 80, 180])('at %d columns the header has the stage and the SLO', (columns) => {
  const top = (changes = {}) => screenOf(sweep(changes, columns, 12)).split(/^[─━]/m)[0];
  const header = top();
  expect(header).toMatch(/stage 4.*SLO +25% +missed so far/s);
  if (columns >= 80) expect(header).toMatch(/stage 4, 1 to go.*goodput 8.00\/s/s);
  expect(top(SEARCH)).toContain(columns > 40 ? 'stage 4, ~3 to go' : 'stage 4');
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
  expect(screen).toMatch(/✕ +3 +64 .*4,096 .*1.50 s/);
  if (columns >= 80) expect(screen).toMatch(/✕ +3 +64 .*50%/);
});

test('one stage has no place and no label; several have both', () => {
  const single = sweep({ step: null, stages: STAGES.slice(0, 1) });
  expect(screenOf(single)).not.toMatch(/stage/i);
  expect(screenOf(single, '7')).toMatch(/7 Stages.*○1/s);
  expect(screenOf(sweep({ step: null }))).toMatch(/1 Queue.*this stage.*7 Stages/s);
});

test('slow jobs are counted by the minute, and an ended session has no stage under way', () => {
  const none = { p50: null, p99: null };
  const job = { samples_per_s: 0.1, output_tokens_per_s: null, ttft_ms: none, tpot_ms: none, met: null };
  const stages = times(2, (stage) => sampleStage(stage, stage + 1, job));
  const screen = screenOf(sweep({ target: 'command', state: 'interrupted', slo: null, stages }, 80, 24, 'stages'));
  expect(screen).toMatch(/done\/min +duration p50.*● +1 +2 .*6.00 +1.04 s/s);
  expect(screen).not.toMatch(/○|tok\/s|TTFT/);
});

test('a long table keeps the last stage in sight, and scrolls', () => {
  const view = sweep({ stages: times(40, (stage) => sampleStage(stage, stage + 1)) });
  expect(screenOf(view, '7 g')).toMatch(/ 1–\d+ of 40/);
  for (const keys of ['', '7 g f', '7 g G']) expect(screenOf(view, keys)).toMatch(/–40 of 40/);
});

test('stages of one load are told apart by their numbers', () => {
  const stages = [sampleStage(0, 8), sampleStage(1, 8)];
  expect(screenOf(sized(80, 24, { stages }))).toMatch(/stage +load .*✓ +0 +8 .*○ +1 +8 /s);
});

test('the header and the table give the stage under way the same number, and there is no other numbering', () => {
  const screen = screenOf(sweep());
  expect(screen).toMatch(/\nstage 4, .*○ +4 +128 /s);
  expect(screen).not.toMatch(/step|5\/6/);
});

test.each([
  ['two workers', {}],
  [
    'eight workers and a warning',
    {
      workers: times(8, sampleWorker),
      gpus: times(8, sampleGpu),
      slo: ['ttft<300ms', 'tpot<9ms', 'itl<20ms'],
      warnings: [{ code: 'client_lag', message: 'The client lags.' }],
    },
  ],
])('a sweep with %s at 80×24 leaves room for the queue, the GPUs, the workers and the log', (_, changes) => {
  for (const keys of ['', '1', '2', '4', '7', 'x'])
    expect(screenOf(sweep(changes), keys)).toMatch(
      /1 Queue.*TTFT.*2 GPUs.*71%.*3 Workers.*w0 +busy.*7 Stages.*4 Log.*batch 99/s,
    );
});
