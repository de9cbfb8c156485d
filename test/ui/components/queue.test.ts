import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import { screenOf } from '../driver.js';
import { SWEEP, sampleSnapshot, sampleStage, sampleWorker, sized } from '../sample-view.js';

const SIZES = [
  [40, 20],
  [80, 24],
  [200, 50],
] as const;
const ITL = { p50: 7.77, p99: 33.3 };

function waitingIn(waiting: number[], queued: number): Partial<Snapshot> {
  const workers = waiting.map((count, index) => ({
    ...sampleWorker(index),
    server: { waiting: count, running: 4, kv_cache_percent: null, source: 'vllm' } as const,
  }));
  return { workers, samples: { ...sampleSnapshot().samples, queued } };
}

test.each(SIZES)(
  'at %d×%d every timing that the SLO names is shown, also in a sweep and beside the list',
  (columns, rows) => {
    const bounded = { slo: ['itl<20ms', 'latency<2s'], live: { ...sampleSnapshot().live, itl_ms: ITL } };
    for (const [course, keys] of [
      [{}, ''],
      [SWEEP, ''],
      [SWEEP, '1 j'],
    ] as const) {
      const screen = screenOf(sized(columns, rows, { ...course, ...bounded }), keys);
      expect(screen).toMatch(/ITL.* 7.77 ms.* 33.3 ms/);
      expect(screen).toMatch(/latency.* 1.18 s.* 2.41 s/);
    }
  },
);

test.each(SIZES)('at %d×%d a missed SLO names the bound that failed, and no other', (columns, rows) => {
  const after = (changes: object) =>
    screenOf(
      sized(columns, rows, {
        slo: ['ttft<300ms', 'tpot<9ms'],
        stages: [sampleStage(0, 64, { missed_bounds: ['tpot<9ms'], ...changes })],
      }),
    );
  expect(after({})).toMatch(/MISSED: tpot<9ms( {2}|\n)/);
  expect(after({ met: null, missed_so_far: true })).toMatch(/missed so far: tpot<9ms( {2}|\n)/);
  expect(after({ missed_bounds: [], failed: 3 })).toContain('MISSED: 3 failed requests');
});

test.each(SIZES)('at %d×%d a line stands between the headings of p99 and of the history', (columns, rows) => {
  expect(screenOf(sized(columns, rows))).toMatch(/p99 │ last \d+ s/);
});

test('the requests that wait in the servers stand beside those that are queued', () => {
  expect(screenOf(sized(80, 24, waitingIn([20, 3], 7)))).toMatch(/1 Queue.* 23 waiting in the servers +7 queued/);
  expect(screenOf(sized(80, 24, waitingIn([0, 0], 0)))).toMatch(/1 Queue ─+ 0 queued/);
});

test.each(SIZES)('at %d×%d "0 queued" does not stand above requests that wait in the servers', (columns, rows) => {
  const screen = screenOf(sized(columns, rows, waitingIn([20, 3], 0)));
  expect(screen).toMatch(/1 Queue.* 23 waiting in the servers/);
  expect(screen).not.toContain('0 queued');
});
