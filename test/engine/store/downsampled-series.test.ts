import { expect, test } from 'vitest';
import { DownsampledSeries } from '../../../src/engine/store/downsampled-series.js';

test('two days fit into a few values, which keep the mean, a spike of one second and a gap', () => {
  const tracks = new DownsampledSeries();
  const day = 86_400;
  for (let second = 0; second < 2 * day; second++) {
    const paused = second > 0.4 * day && second < 0.6 * day;
    tracks.add('rate', second, second + 1, paused ? null : second % 2 === 0 ? 10 : 30);
    tracks.add('memory', second, second + 1, second === 5000 ? 70_000 : 100, 'peak');
  }
  const rate = tracks.read('rate', 100);
  expect(rate.length).toBeLessThanOrEqual(100);
  expect(rate.length * tracks.stepS(100)).toBeGreaterThanOrEqual(2 * day);
  expect(rate[Math.floor(day / 2 / tracks.stepS(100))]).toBeNull();
  expect(new Set(rate.map((value) => value && Math.round(value)))).toEqual(new Set([20, null]));
  const memory = tracks.read('memory', 100);
  expect(memory.flatMap((value, index) => (value === 100 ? [] : [[index, value]]))).toEqual([
    [Math.floor(5000 / tracks.stepS(100)), 70_000],
  ]);
});
