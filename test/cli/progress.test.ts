import { expect, test } from 'vitest';
import { NO_READINGS, type Snapshot } from '../../src/engine/protocol/snapshot.js';
import { missedStages, progressLine } from '../../src/ui/cli/output/progress.js';

const UNKNOWN = { p50: null, p99: null };
const stage = (number: number, more: object = {}) => ({
  ...{ stage: number, load: { mode: 'concurrency', concurrency: 8 }, failed: 0, met: null },
  ...more,
});
const server = (waiting: number | null) => ({ server: { waiting } });

function snapshot(changes: object): Snapshot {
  return {
    ...{ state: 'running', target: 'openai', load: 'concurrency 8', elapsed_s: 5, eta_s: null, warmup: null },
    samples: { planned: null, completed: 4, failed: 0, cancelled: 0, in_flight: 31 },
    live: { samples_per_s: null, output_tokens_per_s: null, ttft_ms: UNKNOWN },
    ...{ oldest: [], step: null, stages: [stage(0)], workers: [NO_READINGS] },
    ...changes,
  } as unknown as Snapshot;
}

test.each([
  [{}, 'running  4 ended  31 in flight'],
  [{ stages: [stage(2)], step: { number: 3, of: 4 } }, 'stage 2, 1 to go  concurrency 8  4 ended  31 in flight'],
  [{ stages: [stage(5)], step: { number: 4, of: 4 } }, 'stage 5, last  concurrency 8  4 ended  31 in flight'],
  [
    { stages: [stage(2)], step: { number: 3, of: 6, searching: true } },
    'stage 2, ~3 to go  concurrency 8  4 ended  31 in flight',
  ],
  [{ stages: [stage(0), stage(1)] }, 'stage 1  concurrency 8  4 ended  31 in flight'],
  [{ workers: [server(20), server(null), server(3)] }, '31 in flight  23 waiting in the servers'],
  [{ workers: [server(0)] }, '31 in flight'],
  [{ stages: [stage(0, { missed_so_far: true, missed_bounds: ['itl<9ms'] })] }, 'SLO missed so far: itl<9ms'],
  [
    { stages: [stage(0, { missed_so_far: true, missed_bounds: [], failed: 2 })] },
    'SLO missed so far: 2 failed requests',
  ],
])('the progress line of %j ends in "%s"', (changes, end) => {
  expect(progressLine(snapshot(changes)).slice(-end.length)).toBe(end);
});

test('a step that has missed the SLO is named with its causes', () => {
  const stages = [stage(0, { met: true }), stage(1, { met: false, missed_bounds: ['ttft<1s'], failed: 1 }), stage(2)];
  expect(missedStages(snapshot({ stages }))).toEqual([
    'Stage 1 (concurrency 8) missed the SLO because of ttft<1s and 1 failed request.',
  ]);
});
