import { expect, test } from 'vitest';
import { runSteps } from './queue-model.js';

const MODEL = { slots: 4, ms: 400, spread: 0 };
const SLO = { slo: 'ttft<1s' };
const FLAGS = { 'find-max': 'rate=1..25', ...SLO };
const LONG_RUN_RATE = 7.87;
const SEEDS = Array.from({ length: 100 }, (_, seed) => seed);

test.each(['poisson', 'gamma'])('a step with %s gaps sends its rate', async (arrival) => {
  for (const seed of SEEDS.slice(0, 20)) {
    const { stages } = await runSteps(MODEL, { ...SLO, sweep: 'rate=9', duration: '20s', arrival }, seed);
    expect(Math.abs(stages[0].issued - 180)).toBeLessThanOrEqual(arrival === 'gamma' ? 2 : 1);
  }
});

test('in the long run, the model meets its SLO just below its known rate and misses it just above', async () => {
  const sweep = `rate=${0.97 * LONG_RUN_RATE},${1.03 * LONG_RUN_RATE}`;
  const { results } = await runSteps(MODEL, { ...SLO, sweep, samples: '60000' }, 1);
  expect(results.map(({ met }) => met)).toEqual([true, false]);
});

test('a default search mostly lands within 10% of that rate, where short steps alone seldom do', async () => {
  const within = async (flags: Record<string, string>) => {
    let count = 0;
    for (const seed of SEEDS)
      if (Math.abs((await runSteps(MODEL, flags, seed)).found / LONG_RUN_RATE - 1) <= 0.1) count++;
    return count;
  };
  expect(await within(FLAGS)).toBeGreaterThanOrEqual(70);
  expect(await within({ ...FLAGS, duration: '20s' })).toBeLessThan(40);
});

test('with constant arrivals it lands within 5% of the capacity', async () => {
  const { found } = await runSteps(MODEL, { ...FLAGS, arrival: 'constant' }, 1);
  expect(Math.abs(found / 10 - 1)).toBeLessThanOrEqual(0.05);
});
