import { cpSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Comparison, RankedComparison } from '../../src/engine/compare/comparison.js';
import { Box, kill } from '../support/box.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

test('compare sets real sessions side by side, also a copy of an interrupted one, and gates them', async () => {
  const box = new Box();
  const quick = await mockServer();
  let stalls = true;
  const slow = await mockServer((response, _, index) => {
    if (index < 30 || !stalls) setTimeout(() => response.end(GOOD_STREAM), 40);
  });
  const flags = ['--samples', 60, '--concurrency', 2, '--slo', 'latency<1m'];
  const [{ session: before }, after] = await Promise.all([
    box.finish('--name', 'before', '--url', quick.url, ...flags),
    box.start('--url', slow.url, '--max-tokens', 7, ...flags),
  ]);
  const { engine_pid } = await after.until(({ samples }) => samples.completed === 30);
  await expect.poll(async () => (await after.snapshot()).samples.in_flight).toBe(2);
  kill(engine_pid, 'SIGKILL');
  await after.ended();

  const copy = join(box.dir, 'copy');
  cpSync(after.folder, copy, { recursive: true });
  const files = () => readdirSync(copy).map((name) => [name, statSync(join(copy, name)).mtimeMs]);
  const untouched = files();
  const broken = await box.run('compare', 'before', 'copy', '--fail-on', '5%');
  expect([broken.code, files()]).toEqual([3, untouched]);
  expect(broken.stdout).toContain('B ended as interrupted.');

  stalls = false;
  await box.ok('continue', after.id);
  const [json, refused] = await Promise.all([
    box.ok('compare', before.id, after.id, '--json'),
    box.run('compare', 'before', 'copy', '--fail-on', '5'),
  ]);
  expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining('such as 5%')]);
  const { settings, stages, gate }: Comparison = JSON.parse(json);
  expect([settings, gate]).toEqual([[{ setting: '--max-tokens', a: '128', b: '7' }], null]);
  expect(stages).toMatchObject([{ a: { stages: [0], completed: 60 }, b: { completed: 60 } }]);
  expect(stages[0]?.b?.stages).toEqual(after.report().stages.map(({ stage }) => stage));
  for (const [side, report] of [['a', before.report()] as const, ['b', after.report()] as const]) {
    expect(Object.fromEntries(stages[0]?.figures.map((each) => [each.figure, each[side]]) ?? [])).toMatchObject({
      samples_per_s: report.throughput.samples_per_s,
      output_tokens_per_s: report.throughput.output_tokens_per_s,
      goodput_per_s: report.throughput.goodput_per_s,
      'ttft_ms.p50': report.ttft_ms.p50,
      'itl_ms.mean': report.itl_ms.mean,
      'latency_ms.mean': report.latency_ms.mean,
      'latency_ms.p99': report.latency_ms.p99,
      error_rate: 0,
    });
  }
});

test('a gate over two datasets passes only as inconclusive, and says why in the log of the CI job', async () => {
  const box = new Box();
  const { url } = await mockServer();
  for (const name of ['a', 'b'])
    await box.ok('run', '--name', name, '--url', url, '--dataset', box.write(`${name}.txt`, `${name}\n`));
  const { code, stdout, stderr } = await box.run('compare', 'a', 'b', '--fail-on', '5%', '--json');
  const { warnings, gate }: Comparison = JSON.parse(stdout);
  expect([code, gate?.verdict, warnings.map((each) => each.code)]).toEqual([0, 'inconclusive', ['workloads_differ']]);
  expect(stderr).toContain('The workloads differ in dataset hash');
});

test('a grid, a plain session and a saved summary are ranked, and grids never mix their configurations', async () => {
  const box = new Box();
  const { url } = await mockServer();
  const flags = ['--url', url, '--samples', 6, '--concurrency', 2];
  const [{ session: grid }] = await Promise.all([
    box.finish('--name', 'grid', '--grid', 'model=x,y', ...flags),
    box.finish('--name', 'plain', '--model', 'z', ...flags),
  ]);
  const report = grid.report();
  box.write('saved.json', JSON.stringify(report));
  // A file does not hide the session of the same name.
  box.write('plain', '');
  const { code, stdout, stderr } = await box.run(
    'compare',
    'grid',
    'saved.json',
    'plain',
    '--json',
    '--rank',
    'latency.p90',
    '--fail-on',
    'goodput<-5%',
  );
  const { ranking, comparisons, gate }: RankedComparison = JSON.parse(stdout);
  expect([code, gate?.fail_on, stderr]).toEqual([3, null, expect.stringContaining('FAILED for 2 of 2 sessions')]);
  expect(
    comparisons[0]?.stages.map(({ a, figures }) => [a?.params, a?.completed, figures[0]?.a, figures[0]?.change]),
  ).toEqual(
    report.stages.map(({ config, throughput }) => [{ model: 'xy'[config ?? 0] }, 6, throughput.samples_per_s, 0]),
  );
  const winner = report.stages.find(({ stage }) => stage === report.best?.stage);
  const model = 'xy'[winner?.config ?? 0];
  expect(comparisons[1]?.settings).toEqual([{ setting: 'model', a: model, b: 'z' }]);
  expect(ranking.sessions).toMatchObject([
    { winner: { params: { model } }, result: { value: winner?.latency_ms.p90 } },
    { file: 'saved.json', change: 0, verdict: 'no_clear_change' },
    { settings: [{ setting: 'model', value: 'z' }] },
  ]);
});
