import { expect, test } from 'vitest';
import { Arrivals } from '../../../src/engine/load/arrivals.js';
import { SampleQueue } from '../../../src/engine/load/sample-queue.js';
import { planLength } from '../../../src/engine/plan/load.js';

function gaps(seed: number, burstiness?: number) {
  const shape = burstiness ? { arrival: 'gamma' as const, burstiness } : { arrival: 'poisson' as const };
  const arrivals = new Arrivals({ mode: 'rate', rate: 40, ...shape, concurrency: null }, seed, 0);
  return Array.from({ length: 20_000 }, () => {
    const before = arrivals.nextMs ?? 0;
    arrivals.take();
    return (arrivals.nextMs ?? 0) - before;
  });
}

test('Poisson gaps are exponential with the mean asked for, and follow the seed', () => {
  const values = gaps(1);
  expect(values.reduce((sum, gap) => sum + gap) / values.length).toBeCloseTo(25, 0);
  expect(values.filter((gap) => gap > 25).length / values.length).toBeCloseTo(Math.exp(-1), 1.5);
  expect(gaps(1)).toEqual(values);
  expect(gaps(2)[0]).not.toBe(values[0]);
});

test.each([0.25, 0.5, 4])('gamma gaps of shape %d keep the mean, and vary as the shape says', (shape) => {
  const values = gaps(1, shape);
  const mean = values.reduce((sum, gap) => sum + gap) / values.length;
  const variance = values.reduce((sum, gap) => sum + (gap - mean) ** 2, 0) / values.length;
  expect(mean / 25).toBeCloseTo(1, 1);
  expect((variance / mean ** 2) * shape).toBeCloseTo(1, 0.7);
});

test.each([
  [{}, 10],
  [{ repeat: 3 }, 30],
  [{ samples: 25 }, 25],
  [{ duration: 4000 }, 40],
  [{ samples: 25, duration: 500 }, 5],
  [{ 'max-duration': 300 }, 3],
  [{ 'min-duration': 2000, 'min-samples': 5 }, 20],
  [{ 'min-duration': 2000, 'min-samples': 50 }, 50],
  [{ 'min-samples': 50, 'max-duration': 3000 }, 30],
])('with 10 rows at 10 a second, %o issues %i', (settings, expected) => {
  const queue = new SampleQueue(planLength(settings, 10));
  let issued = 0;
  for (; !queue.isExhausted(issued * 100); issued++) queue.take(queue.upcoming()[0]);
  expect(issued).toBe(expected);
});
