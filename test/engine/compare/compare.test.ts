import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { compareRuns } from '../../../src/engine/compare/compare-runs.js';
import type { ComparedRun } from '../../../src/engine/compare/run.js';
import { changeOf } from '../../../src/engine/intervals/change.js';
import type { Level } from '../../../src/engine/intervals/load-level.js';
import { criticalT } from '../../../src/engine/intervals/student-t.js';
import { TimeSeries } from '../../../src/engine/intervals/time-series.js';
import type { Load } from '../../../src/engine/protocol/load.js';
import type { Report } from '../../../src/engine/protocol/report.js';
import type { SampleRecord } from '../../../src/engine/store/sample-reader.js';
import { comparisonMarkdown } from '../../../src/ui/cli/output/compare/pair-markdown.js';
import { comparisonTable } from '../../../src/ui/cli/output/compare/pair-table.js';
import { gateLines } from '../../../src/ui/cli/output/compare/text.js';
import { CLOSED, levelOf, poisson, run, simulate, simulateSlots } from './queue.js';

function level(seed: number, options = {}, load: Load = CLOSED) {
  return levelOf(load, simulate(load, seed, { count: 2000, ...options }));
}

function failing(fails: (sample: number) => boolean) {
  const mark = (each: SampleRecord): SampleRecord => (fails(each.sample) ? { ...each, status: 'failed' } : each);
  return levelOf(CLOSED, simulate(CLOSED, 2, { count: 2000 }).map(mark));
}

const [A, SAME, SLOW] = [level(1), level(2), level(3, { slowdown: 1.2 })];

function slots(seed: number, options = {}, load: Load = { mode: 'concurrency', concurrency: 8 }) {
  return levelOf(load, simulateSlots(load, seed, options), null);
}

function gate(a: Level, b: Level) {
  return compareRuns(run([a]), run([b]), 0.05).gate;
}

/** Why the gate failed. */
function reasons(b: ComparedRun, a = run([A]), limit = 0.05) {
  const { gate } = compareRuns(a, b, limit);
  return gate?.passed ? '' : gate?.reasons.join('\n');
}

function figure(a: Level, b: Level, key: string) {
  return compareRuns(run([a]), run([b]), null).stages[0]?.figures.find((each) => each.figure === key);
}

test.each([
  [0.05, 1, 12.706],
  [0.05, 4, 2.776],
  [0.01, 3, 5.841],
  [0.001, 19, 3.883],
])('t at %s with %s degrees of freedom is that of the tables', (alpha, freedom, t) => {
  expect(criticalT(alpha, freedom)).toBeCloseTo(t, 2);
});

test("with even limits, a change's interval is Fieller's", () => {
  const estimate = (value: number, reach: number) => ({
    value,
    noise: { freedom: 9, limits: (): [number, number] => [value - reach, value + reach] },
  });
  const { interval, verdict } = changeOf('latency_ms.mean', estimate(100, 10), estimate(150, 20), 0.05);
  expect([verdict, interval?.length]).toEqual(['worse', 2]);
  for (const ratio of interval?.map((end) => end + 1) ?? [])
    expect(Math.abs(150 - 100 * ratio)).toBeCloseTo(Math.hypot(20, 10 * ratio));
});

test('the intervals hold the true change, and the verdict knows which way is good', () => {
  for (const [key, truth] of Object.entries({
    'latency_ms.p50': 0.2,
    'itl_ms.mean': 0.2,
    samples_per_s: 1 / 1.2 - 1,
  })) {
    const [low = 0, high = 0] = figure(A, SLOW, key)?.interval ?? [];
    expect([low < truth, truth < high, high - low < 0.15], key).toEqual([true, true, true]);
    expect([figure(A, SLOW, key)?.verdict, figure(SLOW, A, key)?.verdict]).toEqual(['worse', 'better']);
  }
});

test('a figure with no interval says how many samples would give it one', () => {
  expect(figure(A, level(2, { count: 10 }), 'latency_ms.mean')).toMatchObject({
    interval: null,
    verdict: 'too_few_samples',
    samples_needed: 20,
  });
  const p99 = (count: number) => figure(slots(1, { count }), slots(2, { count }), 'tpot_ms.p99');
  expect([p99(200)?.verdict, p99(200)?.samples_needed]).toEqual(['too_few_samples', expect.any(Number)]);
  expect(p99(2 * (p99(200)?.samples_needed ?? 0))?.interval).toHaveLength(2);
});

test('runs of 100 samples get intervals for all means and medians, and show a 20% slowdown', () => {
  const { stages } = compareRuns(run([slots(1, { count: 100 })]), run([slots(2, { count: 100, slowdown: 1.2 })]), null);
  const middles = stages[0]?.figures.filter((each) => /mean|p50|samples/.test(each.figure)) ?? [];
  expect(middles.filter(({ interval }) => interval !== null)).toHaveLength(9);
  expect(middles.filter((each) => /mean|samples/.test(each.figure)).map(({ verdict }) => verdict)).toEqual(
    Array(5).fill('worse'),
  );
});

test('a queue that only grows has no interval, and fails the gate though each token is as fast', () => {
  for (let seed = 0; seed < 40; seed += 2) {
    const [steady, swamped] = [slots(seed, {}, poisson(8)), slots(seed + 1, { slots: 2 }, poisson(8))];
    expect(figure(steady, swamped, 'latency_ms.mean')).toMatchObject({ interval: null, verdict: 'never_settled' });
    expect(reasons(run([swamped]), run([steady]))).toContain('B is overloaded');
    expect(gate(swamped, steady)?.passed).toBe(true);
  }
});

test('jobs that wait for free GPUs form no queue, so rising durations are not called an overload', () => {
  const rising = (load: Load, slowdown: number) => {
    const samples = simulateSlots({ mode: 'concurrency', concurrency: 4 }, 1);
    let atMs = 0;
    for (const sample of samples) {
      sample.planned_ms = sample.issued_ms = sample.sent_ms = atMs;
      atMs += slowdown * (100 + 10 * sample.sample);
      sample.ended_ms = atMs;
      sample.chunk_ms = new Float64Array(0);
    }
    return levelOf(load, samples, null);
  };
  const pool: Load = { mode: 'gpu-pool', concurrency: null };
  expect(figure(rising(pool, 1), rising(pool, 1), 'latency_ms.mean')?.verdict).not.toBe('never_settled');
  expect(reasons(run([rising(pool, 5)]), run([rising(pool, 1)]))).toContain('timings rose throughout a run');
});

test('behind long replies, a growing queue fails the gate by its TTFT', () => {
  const long = (seed: number, slots: number) => {
    const samples = simulateSlots(poisson(8), seed, { slots });
    for (const sample of samples) sample.ended_ms = sample.chunk_ms[3] = (sample.ended_ms ?? 0) + 5000;
    return run([levelOf(poisson(8), samples, null)]);
  };
  expect(reasons(long(2, 3), long(1, 8), 0.5)).toContain('B is overloaded');
});

test('a pass says whether B is worse, the runs are inconclusive, or no loss is shown', () => {
  const said = (a: Level, b: Level, limit = 0.05) => gateLines(compareRuns(run([a]), run([b]), limit)).join('\n');
  expect(said(A, SAME)).toMatch(/^Gate at 5%: passed, no loss shown/);
  expect(said(A, SLOW, 0.5)).toMatch(/but not clearly by more than 50%\n.*B is worse: samples\/s/);
  expect(said(slots(1, { count: 40 }), slots(2, { count: 40, slowdown: 1.05 }))).toMatch(/about \d+ times as long/);
  expect(said(slots(1, { count: 10 }), slots(2, { count: 10, slowdown: 1.2 }))).toMatch(
    /inconclusive\n.*about \d+ samples/s,
  );
  expect(said(slots(1, { count: 10 }), slots(2, { count: 10, slowdown: 5 }))).toMatch(/FAILED\n.*single samples/);
});

test('a gate cannot pass clearly on a run whose chunks were merged', () => {
  const merged = run([A], { session: 'merged', warnings: [{ code: 'chunks_merged', message: '' }] });
  expect(compareRuns(merged, run([SAME]), 0.05).gate).toMatchObject({
    verdict: 'inconclusive',
    reasons: expect.arrayContaining([expect.stringContaining('too late in A')]),
  });
});

test('a long trace is thinned evenly and in order', () => {
  const trace = new TimeSeries(1024);
  for (let value = 0; value < 100_000; value++) trace.add(value);
  const { values } = trace;
  expect(values.length).toBeLessThanOrEqual(1024);
  expect(values).toEqual(values.toSorted());
  expect(Math.abs((values[values.length >> 1] ?? 0) - 50_000)).toBeLessThan(6000);
});

test('stages pair by load, and two single ones pair anyway', () => {
  const [low, high] = [level(4, {}, poisson(20)), level(5, {}, poisson(40))];
  const loads = (a: Level[], b: Level[]) =>
    compareRuns(run(a), run(b), null).stages.map((stage) => [stage.a?.load, stage.b?.load, stage.figures.length]);
  expect(loads([low, A], [SAME, high])).toEqual([
    [low.load, undefined, 0],
    [CLOSED, CLOSED, 16],
    [undefined, high.load, 0],
  ]);
  expect(loads([low], [high])).toEqual([[low.load, high.load, 16]]);
  expect(reasons(run([SAME]), run([low, A]))).toBe('B did not run poisson 20/s.');
  expect(reasons(run([SAME]), run([low, high]))).toContain('no load in common');
});

test('the gate fails on a clear loss beyond its limit, and on a broken run', () => {
  expect(reasons(run([SAME]))).toBe('');
  expect(reasons(run([A]), run([SLOW]))).toBe('');
  expect(reasons(run([SLOW]))).toMatch(/worse by more than 5%: samples\/s.*latency mean/);
  expect(reasons(run([SLOW]), run([A]), 0.5)).toBe('');
  expect(reasons(run([SAME], { outcome: 'interrupted' }))).toBe('B ended as interrupted.');
  expect(reasons(run([SAME]), run([A], { outcome: 'failed' }))).toBe('A ended as failed.');
  expect(reasons(run([SAME], { simulated: false }))).toContain('simulated');
  expect(reasons(run([SAME], {}, { failedTooOften: true }))).toContain('--max-error-rate');
  expect(reasons(run([failing(() => true)]))).toContain('B completed no sample');
});

test('a rise in failures fails the gate, also as one burst', () => {
  const rare = run([failing((sample) => sample % 200 === 0)]);
  expect(reasons(rare)).toContain('more samples failed');
  const once = failing((sample) => sample === 7);
  expect(gate(A, once)?.verdict).toBe('inconclusive');
  expect(reasons(run([failing((sample) => sample % 190 === 0)]), rare)).toBe('');
  expect(reasons(run([failing((sample) => sample % 25 === 0)]), rare)).toContain('more samples failed');
  expect(reasons(run([failing((sample) => sample > 1700)]), rare)).toContain('more samples failed');
});

test('of two searches, the gate judges the loads that they found', () => {
  const search = (levels: Level[], value: number) =>
    run(levels, {
      max_load: { knob: 'rate', value, stage: 0, missed_value: value + 2, missed_stage: 1, complete: true },
      stages: [{ stage: 1, samples: { failed: 0 }, slo: { missed_bounds: ['ttft<1s'] } } as never],
    });
  const before = search([A, level(4, {}, poisson(20))], 50);
  expect(reasons(search([SAME], 48), before)).toBe('');
  expect(reasons(search([SAME], 40), before)).toBe(
    'B missed its SLO at rate 42 because of ttft<1s, and A met its own at 50.',
  );
});

test('hit rates of the prefix cache that differ are warned of', () => {
  const at = (cache_hit_rate: number) =>
    run([A], { session: `${cache_hit_rate}`, tokens: { input: 1, output: 1, source: 'usage', cache_hit_rate } });
  expect(compareRuns(at(0.1), at(0.8), null).warnings).toMatchObject([{ code: 'cache_hit_rates_differ' }]);
  expect(compareRuns(at(0.75), at(0.8), null).warnings).toEqual([]);
});

test('a run with kernel timestamps against one without is warned of, also if that one is from an older release', () => {
  const timedBy = (session: string, timing_source?: Report['timing_source']) => run([A], { session, timing_source });
  for (const other of ['userspace', 'mixed', undefined] as const)
    expect(compareRuns(timedBy('a', other), timedBy('b', 'kernel'), null).warnings).toMatchObject([
      { code: 'timing_sources_differ', message: expect.stringMatching(/^B has the kernel/) },
    ]);
  expect(compareRuns(timedBy('a', 'kernel'), timedBy('b', 'kernel'), null).warnings).toEqual([]);
  expect(compareRuns(run([A], { session: 'a', target: 'command' }), timedBy('b', 'kernel'), null).warnings).toEqual([]);
});

test('runs that measure different things are warned of', () => {
  const other = { simulated: false, tokens: { input: 1, output: 1, source: 'chunks' }, slo: { bounds: ['ttft<1s'] } };
  const { warnings, stages } = compareRuns(run([A]), run([SAME], other as Partial<Report>), null);
  expect(warnings.map(({ code }) => code)).toEqual(['simulated_and_real', 'token_sources_differ', 'slos_differ']);
  expect(stages[0]?.figures.find((each) => each.figure === 'goodput_per_s')?.verdict).toBe('not_comparable');
  expect(compareRuns(run([A]), run([SAME]), null).warnings).toEqual([]);
});

test("the table fits 100 columns, and users' text stays text in Markdown", () => {
  const model = '`a` | <b>@you</b>\n# x\u001b[2J';
  const a = run(
    [A],
    {},
    { setup: { model: 'm', command: `/${'模'.repeat(90)}/serve --tp 1`, '--env': ['K=1', 'L=1'] } },
  );
  const warnings = [{ code: 'paused', message: `[x](y) ${'long '.repeat(90)}` }];
  const b = run(
    [SLOW],
    { warnings },
    { setup: { model, command: `${'x'.repeat(400)} --tp 2`, '--env': ['K=1', 'L=2'] } },
  );
  const comparison = compareRuns(a, b, 0.05);
  const table = comparisonTable(comparison);
  expect(Math.max(...table.split('\n').map((line) => stringWidth(line)))).toBeLessThanOrEqual(100);
  expect([table.match(/模/g)?.length, table.includes('--tp 2'), table.includes('\u001b')]).toEqual([90, true, false]);
  const markdown = comparisonMarkdown(comparison);
  expect(markdown).toContain('- model: `m` → `` `a` | <b>@you</b> # x ``\n');
  expect(markdown).toContain('- --env: `L=1` → `L=2`\n');
  expect(markdown).toContain('- B: `[x](y) long');
});
