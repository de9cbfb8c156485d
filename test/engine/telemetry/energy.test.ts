import { expect, test } from 'vitest';
import { EnergyMeter } from '../../../src/engine/telemetry/gpu/energy.js';

/** The energy after each subsample of [watts, counter], a second apart. `null` is a restart of the sampler. */
function metered(...steps: ([number | null, number | null] | null)[]) {
  const meter = new EnergyMeter();
  return steps.flatMap((step, second) => {
    if (step === null) {
      meter.interrupt();
      return [];
    }
    meter.add({ powerW: step[0], energyCounterJ: step[1] }, second * 1000);
    return [meter.endReading(step.some((value) => value !== null))];
  });
}

const LOST: [null, null] = [null, null];

test('the counter wins over the power, and bridges a restart or a loss', () => {
  expect(metered([100, 5000], [100, 5150], null, [100, 5900])).toEqual([0, 150, 900]);
  expect(metered([100, 5000], LOST, [100, 5900])).toEqual([0, null, 900]);
});

test('without a counter the power is integrated, and the reading after a gap is null', () => {
  expect(metered([100, null], [300, null], null, [300, null], [300, null])).toEqual([0, 200, null, 500]);
  expect(metered([100, null], LOST, [100, null], [100, null])).toEqual([0, null, null, 100]);
});

test('a counter that comes back late does not put the gap into a later reading', () => {
  expect(metered([100, 0], null, [100, null], [100, null], [100, 400])).toEqual([0, null, 100, 200]);
});

test('it never falls: not when the counter starts anew, nor when it undercuts an estimate', () => {
  expect(metered([null, 5000], [null, 5400], [null, 10], [null, 60])).toEqual([0, 400, null, 450]);
  expect(metered([100, 0], [100, null], [0, 80], [0, 130])).toEqual([0, 100, 100, 130]);
});

test('with neither, it is unknown', () => {
  expect(metered([null, null], [null, null])).toEqual([null, null]);
});
