import { expect, test } from 'vitest';
import { representative } from '../../../src/engine/load/grid-history.js';
import { efficiencyOf } from '../../../src/engine/metrics/efficiency.js';
import { withRanks } from '../../../src/engine/metrics/ranking.js';
import { bestOf } from '../../../src/engine/report/winner.js';
import { paretoFrontier } from '../../../src/engine/util/pareto.js';
import { describeBest } from '../../../src/engine/wording/winner.js';

function result(value: number | null, more = {}) {
  const load = { mode: 'concurrency', concurrency: 8 };
  return { stage: 0, load, value, met: null, error_rate: 0, efficiency: { per: 'gpu', count: 1 }, ...more };
}

function ranked(metric: string, ...results: object[]) {
  const configs = results.map((each, config) => ({
    config,
    params: { n: `${config}` },
    gpus: [[]],
    outcome: 'completed',
    result: { ...each, stage: config },
  }));
  return withRanks(configs as never[], metric as never) as Parameters<typeof bestOf>[0];
}

test.each([
  ['higher rates first', 'samples_per_s', [result(1), result(3), result(0), result(null)], [2, 1, 3, null]],
  ['lower timings first', 'ttft_ms.p99', [result(1), result(3), result(0)], [2, 3, 1]],
  ['lower costs first', 'cost', [result(2), result(1)], [2, 1]],
  ['those that met the SLO first', 'goodput_per_s', [result(9, { met: false }), result(1, { met: true })], [2, 1]],
  ['those whose requests failed last', 'samples_per_s', [result(9, { error_rate: 0.5 }), result(1)], [2, 1]],
])('the ranking puts %s', (_, metric, results, ranks) => {
  expect(ranked(metric, ...results).map(({ rank }) => rank)).toEqual(ranks);
});

test("a search's configuration is ranked by its answer, even if a short stage looked better", () => {
  const stages = [
    result(5, { stage: 0, met: true }),
    result(4, { stage: 1, met: true }),
    result(3, { stage: 2, met: false }),
  ];
  const chosen = (found: object | null) => representative(stages as never, found as never, 'goodput_per_s')?.stage;
  expect([chosen(null), chosen({ stage: 1 }), chosen({ stage: null })]).toEqual([0, 1, 2]);
});

test.each([
  ['a lead beyond the noise', 120, 0.01, 1, true],
  ['a lead within the noise', 120, 0.2, 1, false],
  ['a lead that a restart could give', 103, 0.001, 1, false],
  ['a lead per GPU within the noise, although the total is twice as high', 110, 0.1, 2, false],
  ['a small lead in stages too short for an interval', 120, null, 1, false],
  ['a large lead in such stages', 200, null, 1, true],
])('%s decides whether the winner is clear', (_, value, error, count, clear) => {
  const configs = ranked('samples_per_s', result(100), result(value, { efficiency: { per: 'gpu', count } }));
  const best = bestOf(configs, 'samples_per_s', (stage) => {
    const total = stage === 0 ? 100 : value * count;
    const limits = (t: number): [number, number] => [
      total / Math.exp(t * (error ?? 0)),
      total * Math.exp(t * (error ?? 0)),
    ];
    return { value: total, noise: error === null ? { samplesNeeded: 20 } : { freedom: 19, samples: 500, limits } };
  });
  expect(best).toMatchObject({ config: 1, runner_up: 0, clear });
  expect(describeBest(best as never, configs, 'samples_per_s')[1]?.includes('not clearly ahead')).toBe(!clear);
});

test('rates and costs count the GPUs that were given, else those seen, else the workers', () => {
  const figures = {
    throughput: { output_tokens_per_s: 1000, input_tokens_per_s: 3000 },
    tpot_ms: { p50: 20 },
  } as never;
  expect(
    efficiencyOf(figures, {
      given: [
        [0, 1],
        [0, 1],
      ],
      seen: 4,
      price: 1.8,
    }),
  ).toEqual({
    per: 'gpu',
    count: 2,
    output_tokens_per_s_per_user: 50,
    output_tokens_per_s_per_gpu: 500,
    gpu_price: 1.8,
    cost_per_million_output_tokens: 1,
    cost_per_million_tokens: 0.25,
  });
  expect(efficiencyOf(figures, { given: [[]], seen: 4, price: null })).toMatchObject({
    per: 'gpu',
    count: 4,
    cost_per_million_tokens: null,
  });
  expect(efficiencyOf(figures, { given: [[], []], seen: 0, price: null })).toMatchObject({ per: 'worker', count: 2 });
});

test('the Pareto frontier has the points that no other beats in both', () => {
  const points = [
    [1, 9],
    [2, 9],
    [3, 4],
    [2, 2],
    [5, 1],
    [5, 0],
  ].map(([x = 0, y = 0]) => ({ x, y }));
  expect(paretoFrontier(points).map(({ x, y }) => [x, y])).toEqual([
    [2, 9],
    [3, 4],
    [5, 1],
  ]);
});

test('a grid over lengths names the best for each', () => {
  const configs = ranked('samples_per_s', result(9), result(8), result(1), result(2)).map((each, at) => ({
    ...each,
    params: { 'input-tokens': at < 2 ? '8' : '999', model: 'ab'[at % 2] },
    gpus: [
      [0, 1],
      [2, 3],
    ],
  }));
  const best = { config: 0, stage: 0, runner_up: null, lead: null, clear: null };
  expect(describeBest(best, configs as never, 'samples_per_s').slice(1)).toEqual([
    'It ran 2 workers with 2 GPUs each.',
    'The configurations differ in input-tokens, so they did not all do the same work.',
    'For input-tokens=999, the best is model=b (configuration 3).',
  ]);
});
