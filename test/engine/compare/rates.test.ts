import { expect, test } from 'vitest';
import { compareRuns } from '../../../src/engine/compare/compare-runs.js';
import type { Level } from '../../../src/engine/intervals/load-level.js';
import { criticalT } from '../../../src/engine/intervals/student-t.js';
import type { Load } from '../../../src/engine/protocol/load.js';
import { CLOSED, levelOf, poisson, run, simulate, simulateSlots } from './queue.js';

const PAIRS = Number(process.env.COMPARE_PAIRS ?? 100);
const EIGHT: Load = { mode: 'concurrency', concurrency: 8 };

function judged(a: Level, b: Level) {
  const { stages, gate } = compareRuns(run([a]), run([b]), 0.05);
  return { verdicts: stages.flatMap(({ figures }) => figures.map(({ verdict }) => verdict)), failed: !gate?.passed };
}

/** The textbook test of three means, as if samples were independent, with the 5% split as for all 15 figures. */
function naivelyDifferent(a: Level, b: Level) {
  return (['ttft_ms', 'tpot_ms', 'latency_ms'] as const).some((key) => {
    const [from, to] = [a.figures[key], b.figures[key]];
    const error = Math.hypot(...[from, to].map(({ std, count }) => (std ?? 0) / Math.sqrt(count)));
    return Math.abs((to.mean ?? 0) - (from.mean ?? 0)) > criticalT(0.05 / 15, from.count) * error;
  });
}

// The capacity of the batching server is 102 samples a second.
test.each([
  ['batching, concurrency 16', simulate, CLOSED, 200],
  ['batching, Poisson at 90%', simulate, poisson(92), 600],
  ['4 slots, concurrency 8', simulateSlots, EIGHT, 200],
  ['4 slots, Poisson at 80%', simulateSlots, poisson(8), 200],
])(
  '%s: identical runs rarely differ or fail the gate, and a 10% slowdown is found',
  (name, server, load, count) => {
    // Judging an SLO takes most of the time, so only one case has goodput.
    const level = (seed: number, slowdown = 1) =>
      levelOf(load, server(load, seed, { count, slowdown }), load === CLOSED ? undefined : null);
    const counts = { different: 0, naive: 0, falseFails: 0, found: 0, trueFails: 0 };
    let a = level(0);
    for (let pair = 1; pair <= PAIRS; pair++) {
      const b = level(2 * pair);
      const [same, slower] = [judged(a, b), judged(a, level(2 * pair + 1, 1.1))];
      if (same.verdicts.some((verdict) => verdict === 'better' || verdict === 'worse')) counts.different++;
      if (naivelyDifferent(a, b)) counts.naive++;
      if (same.failed) counts.falseFails++;
      if (slower.verdicts.includes('worse')) counts.found++;
      if (slower.failed) counts.trueFails++;
      // Each run is the next one's baseline, as in CI.
      a = b;
    }
    if (process.env.COMPARE_PAIRS) console.log(name, JSON.stringify(counts));
    expect(counts.different).toBeLessThanOrEqual(0.1 * PAIRS);
    expect(counts.falseFails).toBeLessThanOrEqual(0.1 * PAIRS);
    expect(counts.found).toBeGreaterThanOrEqual(0.9 * PAIRS);
    expect(counts.trueFails).toBeGreaterThanOrEqual(0.5 * PAIRS);
    // Otherwise these runs would not test the handling of correlation.
    if (load !== EIGHT) expect(counts.naive).toBeGreaterThan(0.1 * PAIRS);
  },
  600 * PAIRS,
);
