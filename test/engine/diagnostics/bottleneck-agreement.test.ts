import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { StageFigures } from '../../../src/engine/protocol/report.js';
import { type Act, concurrency, play, rate } from './story.js';

/** Ten seconds at a rate. A server that delivers much less than it is sent answers later and later. */
function atRate(level: number, deliveredPerS: number): Act {
  const samples = Math.round(10 * deliveredPerS);
  const behind = deliveredPerS < 0.9 * level;
  // The samples are spread over the stage. Sending them late shows that the full rate was offered.
  return {
    load: rate(level),
    samples,
    sample: (index) => (behind ? { lateMs: 150, slowerMs: (9000 * index) / samples } : {}),
  };
}

function atConcurrency(level: number, perS: number, failing = false): Act {
  return {
    load: concurrency(level),
    samples: perS * 10,
    latencyMs: (1000 * level) / perS,
    sample: (index) => (failing && index % 10 === 0 ? { status: 'failed' } : {}),
  };
}

const numberIn = (message: string | undefined, pattern: RegExp) =>
  Number(pattern.exec(message ?? '')?.[1]?.replaceAll(',', ''));
const best = (stages: StageFigures[], key: 'samples_per_s' | 'output_tokens_per_s') =>
  Math.max(...stages.map(({ throughput }) => throughput[key] ?? 0));

test('a server that delivers less when overloaded saturates no lower than its best stage', () => {
  expect(play([atRate(2, 2), atRate(4, 3.9), atRate(8, 3.5)]).bottleneck?.message).toBe(
    'Throughput saturates at about 3.9 requests/s, between the rates 2 and 8; ' +
      'constant 8/s fell behind and delivered only 3.5 requests/s. More load only adds latency, so add workers to serve more. ' +
      'If the server can publish its metrics, turn them on to find the cause.',
  );
});

test('there is no knee below a stage that gave clearly more, even with failures', () => {
  const acts = [atConcurrency(1, 20), atConcurrency(2, 20), atConcurrency(4, 20)];
  expect(play(acts).bottleneck?.message).toContain('The knee is at concurrency 1');
  expect(play([...acts, atConcurrency(8, 60, true)]).bottleneck).toBeNull();
});

test("a stage that beat the knee although the server's slots were full is named", () => {
  const acts = [10, 20, 30, 50, 35].map((perS, index) => ({
    ...atConcurrency(2 ** index, perS),
    server: { running: Math.min(4, 2 ** index), waiting: Math.max(0, 2 ** index - 4) },
  }));
  expect(play(acts).bottleneck?.message).toMatch(/with 300 tokens\/s;.*noisy: concurrency 8 gave 500 tokens\/s/);
});

test('a knee is not denied where throughput has stopped growing', () => {
  const acts = [8, 10].map((level) => ({ ...atConcurrency(level, 20), server: { waiting: level - 4 } }));
  expect(play(acts).bottleneck?.message).toMatch(/^At concurrency 10, the server's queue was the bottleneck/);
});

test('over any rates, the saturation is near the best throughput in the table, and never below it', () => {
  let verdicts = 0;
  const shares = fc.array(fc.integer({ min: 70, max: 100 }), { minLength: 4, maxLength: 4 });
  const property = fc.property(fc.integer({ min: 3, max: 14 }), shares, (capacity, percents) => {
    const acts = percents.map((percent, index) => {
      const level = 2 ** (index + 1);
      return atRate(level, level <= capacity ? level : (capacity * percent) / 100);
    });
    const { bottleneck, stages } = play(acts);
    const said = numberIn(bottleneck?.message, /saturates at about ([\d.]+)/);
    if (Number.isNaN(said)) return;
    verdicts++;
    expect(said).toBeGreaterThanOrEqual(Number(best(stages, 'samples_per_s').toPrecision(3)));
    expect(said).toBeLessThan(1.12 * best(stages, 'samples_per_s'));
  });
  fc.assert(property, { seed: 11, numRuns: 60 });
  expect(verdicts).toBeGreaterThan(30);
});

test('over any concurrencies, a knee is near the best throughput in the table', () => {
  let verdicts = 0;
  const stage = fc.tuple(fc.integer({ min: 4, max: 9 }), fc.nat(4));
  const property = fc.property(fc.array(stage, { minLength: 2, maxLength: 5 }), (steps) => {
    const { bottleneck, stages } = play(steps.map(([perS, die], index) => atConcurrency(2 ** index, perS, die === 0)));
    const said = numberIn(bottleneck?.message, /The knee is .*?, with ([\d,.]+) tokens/);
    if (Number.isNaN(said)) return;
    verdicts++;
    expect(1.25 * said).toBeGreaterThanOrEqual(best(stages, 'output_tokens_per_s'));
  });
  fc.assert(property, { seed: 11, numRuns: 80 });
  expect(verdicts).toBeGreaterThan(10);
});
