import { expect, test } from 'vitest';
import { fitTo } from '../../../src/engine/load/arrivals.js';
import { exactly } from '../../../src/engine/load/stage-runner.js';
import { loadAt } from '../../../src/engine/load/steps.js';
import { planOf, search, serve } from './queue-model.js';

const MODEL = { slots: 4, ms: 400, spread: 0 };
const FLAGS = { 'find-max': 'rate=1..25', slo: 'ttft<1s' };
const LONG_RUN_RATE = 7.87;
const SEEDS = Array.from({ length: 100 }, (_, seed) => seed);

test.each(['poisson', 'gamma'])('a step with %s gaps sends its rate', (arrival) => {
  const { load, slo, length } = planOf({ ...FLAGS, arrival });
  const sent = (seed: number) => serve(MODEL, slo, fitTo(loadAt(load, 9), length), length, seed).issued;
  for (const seed of SEEDS.slice(0, 20))
    expect(Math.abs(sent(seed) - 180)).toBeLessThanOrEqual(arrival === 'gamma' ? 2 : 1);
});

test('in the long run, the model meets its SLO just below its known rate and misses it just above', () => {
  const { load, slo } = planOf(FLAGS);
  const met = (share: number) => serve(MODEL, slo, loadAt(load, share * LONG_RUN_RATE), exactly(60_000), 1).met;
  expect([met(0.97), met(1.03)]).toEqual([true, false]);
});

test('a default search mostly lands within 10% of that rate, where short steps alone seldom do', () => {
  const within = (flags: Record<string, string>) =>
    SEEDS.filter((seed) => Math.abs(search(MODEL, flags, seed).found / LONG_RUN_RATE - 1) <= 0.1).length;
  expect(within(FLAGS)).toBeGreaterThanOrEqual(70);
  expect(within({ ...FLAGS, duration: '20s' })).toBeLessThan(40);
});

test('with constant arrivals it lands within 5% of the capacity', () => {
  expect(Math.abs(search(MODEL, { ...FLAGS, arrival: 'constant' }, 1).found / 10 - 1)).toBeLessThanOrEqual(0.05);
});
