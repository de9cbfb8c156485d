import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Histogram, percentileOf } from '../../../src/engine/metrics/histogram.js';

test('any percentile of any durations is within 0.1% of the exact one', () => {
  const duration = fc.oneof(
    fc.constant(0),
    fc.integer({ min: -500, max: 900 }).map((power) => 10 ** (power / 100)),
  );
  const holds = (values: number[], percent: number) => {
    const histogram = new Histogram();
    for (const value of values) histogram.add(value);
    const exact = percentileOf(Float64Array.from(values).sort(), percent) ?? Number.NaN;
    expect(Math.abs((histogram.percentile(percent) ?? Number.NaN) - exact)).toBeLessThanOrEqual(exact * 0.001);
  };
  fc.assert(fc.property(fc.array(duration, { minLength: 1, maxLength: 50 }), fc.nat(100), holds), {
    seed: 3,
    numRuns: 300,
  });
});
