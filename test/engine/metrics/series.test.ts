import { expect, test } from 'vitest';
import { Series } from '../../../src/engine/metrics/series.js';
import { Timeline } from '../../../src/engine/metrics/timeline.js';
import { seededRandom } from '../../../src/engine/util/random.js';

function summarize(values: number[], exactUpTo?: number, expected?: number) {
  const series = new Series(exactUpTo, expected);
  for (const value of values) series.add(value);
  return series.summarize();
}

test('percentiles interpolate linearly between ranks', () => {
  const { p50, p90, p99_9, std, ...rest } = summarize([40, 10, 30, 20]);
  expect(rest).toMatchObject({ count: 4, mean: 25, min: 10, max: 40 });
  expect([p50, p90, p99_9, std]).toEqual([
    25,
    expect.closeTo(37),
    expect.closeTo(39.97),
    expect.closeTo(Math.sqrt(125)),
  ]);
});

test('nothing measured is null, not zero', () => {
  const { count, ...rest } = summarize([]);
  expect([count, new Set(Object.values(rest))]).toEqual([0, new Set([null])]);
});

test('past its exact limit, a series stays within 0.1%', () => {
  const random = seededRandom(1, 'test');
  const values = Array.from({ length: 20_000 }, () => 0.01 * 1e6 ** random());
  const [exact, rough] = [summarize(values), summarize(values, 256)];
  expect(rough.p50).not.toBe(exact.p50);
  for (const [name, value] of Object.entries(exact))
    expect(Math.abs((rough[name as 'p50'] ?? 0) / value - 1)).toBeLessThan(0.001);
});

test.each([1, 300, 1000, 5000])('a series that expects %i values gives the same figures', (expected) => {
  const values = Array.from({ length: 1000 }, seededRandom(1, 'test'));
  for (const exactUpTo of [undefined, 512])
    expect(summarize(values, exactUpTo, expected)).toEqual(summarize(values, exactUpTo));
});

test('paused and idle held time is left out of a span, and only where they overlap', () => {
  const changes = [
    [100, 'counting'],
    [200, 'paused'],
    [500, 'counting'],
    [600, 'held'],
    [650, 'counting'],
    [900, 'paused'],
  ] as const;
  const timeline = new Timeline(changes.map(([atMs, state]) => ({ atMs, event: { type: 'clock', state } })));
  expect(timeline.measure({ fromMs: 100, toMs: 950 })).toEqual({ durationMs: 450, pausedMs: 350 });
  expect(timeline.measure({ fromMs: 400, toMs: 610 })).toEqual({ durationMs: 100, pausedMs: 100 });
});
