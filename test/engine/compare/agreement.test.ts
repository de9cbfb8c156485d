import fc from 'fast-check';
import { expect, test } from 'vitest';
import { compareRuns } from '../../../src/engine/compare/compare-runs.js';
import type { Level } from '../../../src/engine/intervals/load-level.js';
import { figureName } from '../../../src/engine/protocol/figure-keys.js';
import type { Load } from '../../../src/engine/protocol/load.js';
import { seededRandom } from '../../../src/engine/util/random.js';
import { comparisonTable } from '../../../src/ui/cli/output/compare/pair-table.js';
import { CLOSED, levelOf, poisson, run, simulate, simulateSlots } from './queue.js';

const closed = (concurrency: number): Load => ({ mode: 'concurrency', concurrency });

/** A closed loop with no queue: batch after batch, each of which takes its own time. */
function batches(concurrency: number, batchMs: number[]) {
  const samples = simulateSlots(closed(concurrency), 0, { count: concurrency * batchMs.length });
  for (const sample of samples) {
    const batch = Math.floor(sample.sample / concurrency);
    const startMs = batchMs.slice(0, batch).reduce((sum, each) => sum + each, 0);
    const lengthMs = batchMs[batch] ?? 0;
    Object.assign(sample, { planned_ms: startMs, issued_ms: startMs, sent_ms: startMs, ended_ms: startMs + lengthMs });
    sample.chunk_ms = Float64Array.from([0.01, 0.3, 0.6, 1], (share) => startMs + share * lengthMs);
  }
  return levelOf(closed(concurrency), samples, null);
}

function compared(a: Level, b: Level) {
  const comparison = compareRuns(run([a]), run([b]), 0.05);
  const figures = comparison.stages[0]?.figures ?? [];
  const latency = figures.find(({ figure }) => figure === 'latency_ms.mean');
  return { ...comparison, figures, latency, text: comparisonTable(comparison) };
}

test('+211% between runs whose ranges do not overlap is worse, within the ranges, and fails the gate', () => {
  const { latency, gate } = compared(batches(8, [100, 80, 130, 90]), batches(8, [300, 420, 240, 284]));
  expect(latency).toMatchObject({ change: expect.closeTo(2.11), verdict: 'worse' });
  expect(latency?.interval).toEqual([expect.closeTo(240 / 130 - 1), expect.closeTo(420 / 80 - 1)]);
  expect(gate?.verdict).toBe('failed');
});

test('where the noise could hide a multiple, there is too little data, and the gate is inconclusive', () => {
  const { latency, gate, text } = compared(batches(8, [100, 30, 250, 60]), batches(8, [120, 260, 40, 70]));
  expect(latency).toMatchObject({ verdict: 'too_few_samples', interval: null });
  expect(latency?.samples_needed).toBeGreaterThan(32);
  expect(text).toContain('There is too little data');
  expect(gate?.verdict).toBe('inconclusive');
});

test('a closed loop that slows down is not blamed on a queue, and still fails the gate', () => {
  const steady = batches(2, Array(40).fill(100));
  const slowing = batches(
    2,
    Array.from({ length: 40 }, (_, batch) => 100 + 20 * batch),
  );
  const { figures, gate, warnings, text } = compared(steady, slowing);
  expect(figures.map(({ verdict }) => verdict)).not.toContain('never_settled');
  expect(warnings).toEqual([{ code: 'timings_rose', message: expect.stringContaining('end of B') }]);
  expect(gate?.verdict).toBe('failed');
  expect(text + compared(slowing, slowing).text).not.toMatch(/queue|overloaded|waiting|lower load/);
});

test('a gate over different loads or lengths is inconclusive, and says what differs', () => {
  const level = (load: Load, tokens: number) =>
    levelOf(
      load,
      simulateSlots(load, 1).map((sample) => ({ ...sample, output_tokens: tokens })),
    );
  for (const [a, b, difference] of [
    [level(closed(8), 4), level(closed(4), 4), 'the load (concurrency 8 against concurrency 4)'],
    [level(closed(8), 4), level(closed(8), 40), 'the mean output length (4 against 40 tokens)'],
  ] as const) {
    const { gate, warnings } = compared(a, b);
    expect(warnings).toContainEqual({ code: 'workloads_differ', message: expect.stringContaining(difference) });
    expect(gate).toMatchObject({ passed: true, verdict: 'inconclusive' });
    expect(gate?.reasons[0]).toContain(difference);
  }
});

const shortRuns = fc.record({
  seed: fc.nat(),
  server: fc.constantFrom(simulate, simulateSlots),
  load: fc.constantFrom(closed(2), closed(8), CLOSED, poisson(8), poisson(92)),
  count: fc.integer({ min: 5, max: 120 }),
  slowdown: fc.constantFrom(0.2, 0.9, 1, 1.1, 1.5, 3.11, 40),
});

test('whatever the runs, the verdicts and the gate agree with the table', () => {
  const property = fc.property(shortRuns, ({ seed, server, load, count, slowdown }) => {
    const a = levelOf(load, server(load, seed, { count }));
    const b = levelOf(load, server(load, seed + 1, { count, slowdown }));
    const { figures, gate, text } = compared(a, b);
    expect(text).not.toMatch(/\d,\d{3}%|∞/);
    if (load.mode === 'concurrency') expect(text).not.toMatch(/queue|overloaded|waiting|never settled/);
    for (const { figure, verdict, change, interval } of figures) {
      const [low = 0, high = 0] = interval ?? [];
      if (verdict === 'better' || verdict === 'worse') expect(interval === null || low * high > 0, figure).toBe(true);
      if (verdict !== 'no_clear_change') continue;
      expect([low <= 0, high >= 0, high < 3, Math.abs(change ?? 0) < 1], figure).toEqual([true, true, true, true]);
      if (figure !== 'latency_ms.mean') continue;
      const [from, to] = [a.figures.latency_ms, b.figures.latency_ms];
      expect(Math.max(from.min ?? 0, to.min ?? 0)).toBeLessThanOrEqual(Math.min(from.max ?? 0, to.max ?? 0));
    }
    const worse = figures
      .filter(({ verdict }) => verdict === 'worse')
      .map(({ figure }) => figureName(figure, 'sample'));
    const named = gate?.reasons.flatMap((reason) => /B is worse: (.*)\.$/.exec(reason)?.[1]?.split(', ') ?? []);
    if (gate?.passed) expect(named).toEqual(worse);
  });
  fc.assert(property, { seed: 11, numRuns: 150 });
});

test('short runs of one server are rarely called different, though their ranges may not overlap', () => {
  const random = seededRandom(1, 'batches');
  const level = () =>
    batches(
      8,
      Array.from({ length: 4 }, () => 100 * 2 ** (random() + random())),
    );
  const pairs = Array.from({ length: 200 }, () => compareRuns(run([level()]), run([level()]), 0.05));
  const different = pairs.filter(({ stages }) =>
    stages[0]?.figures.some(({ verdict }) => /better|worse/.test(verdict)),
  );
  expect(different.length).toBeLessThanOrEqual(10);
  expect(pairs.filter(({ gate }) => !gate?.passed).length).toBeLessThanOrEqual(10);
});
