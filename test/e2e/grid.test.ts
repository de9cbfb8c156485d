import { expect, onTestFinished, test } from 'vitest';
import type { Report } from '../../src/engine/protocol/report.js';
import { Box, kill } from '../support/box.js';
import { configServer, seenBy } from '../support/grid.js';
import { NvmlStandIn } from '../support/nvml.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

const outcomes = ({ configs = [] }: Report) => configs.map(({ outcome }) => outcome);

test('a grid gives each configuration the same requests, goes on past those that fail, and names the best', async () => {
  const box = new Box();
  const grid = ['--grid', 'slots=1,0,8,oom', '--env', 'MODE=m{slots}', '--gpu-price', 3.6];
  const load = ['--concurrency', 8, '--samples', 16, '--warmup', 1];
  const { code, stdout, session } = await box.finish(...grid, ...load, ...configServer('{slots}', 60));
  const report = session.report();
  const { configs = [], stages, best } = report;
  expect(code).toBe(0);
  expect(configs.map(({ params, outcome, rank, ready_s }) => [params.slots, outcome, rank, ready_s !== null])).toEqual([
    ['1', 'completed', 2, true],
    ['0', 'failed', null, false],
    ['8', 'completed', 1, true],
    ['oom', 'failed', null, true],
  ]);
  for (const failed of [1, 3]) expect(configs[failed]?.failure).toContain('CUDA out of memory');
  // Requests may meet the dead server before its death is noticed.
  const warned = report.warnings.filter(
    ({ code }) => !['few_samples', 'worker_failing', 'chunks_merged'].includes(code),
  );
  expect(warned.map(({ code, message }) => [code, message.split('\n')[0]])).toEqual([
    ['config_failed', 'Configuration 1 (slots=0) failed.'],
    ['config_failed', 'Configuration 3 (slots=oom) failed.'],
  ]);
  expect(stages.map(({ config }) => config)).toEqual([0, 2, 3]);
  expect(best).toMatchObject({ config: 2, stage: 1, runner_up: 0, clear: true });
  expect(stdout).toMatch(/^Best +slots=8 \(configuration 2\): requests\/s per worker was /m);
  expect(stdout).toMatch(/^ {2}MODE=m8 \S+node \S+ --port '\{port\}' --slots 8 --ms 60$/m);

  const { throughput, efficiency } = stages[1] ?? report;
  expect(configs[2]?.result?.value).toBe(throughput.samples_per_s);
  // At 3.6 an hour, a second costs a thousandth.
  expect(efficiency?.cost_per_million_output_tokens).toBeCloseTo(1000 / (throughput.output_tokens_per_s ?? 0), 9);

  const { starts, requests } = seenBy(box);
  const promptsOf = (slots: string) => requests.flatMap((each) => (each.slots === slots ? each.prompt : [])).sort();
  expect(starts.map(({ mode }) => mode)).toEqual(['m1', 'm0', 'm8', 'moom']);
  expect(new Set(promptsOf('1')).size).toBe(17);
  expect(promptsOf('8')).toEqual(promptsOf('1'));
  await box.expectNothingLeft();
});

test('configurations that differ only in their lengths share a server, which never gets a prompt twice', async () => {
  const box = new Box();
  const grid = ['--grid', 'input-tokens=9,12', '--grid', 'output-tokens=2,5', '--tokenizer', 'none'];
  const { stdout, session } = await box.finish(
    'chat',
    ...grid,
    '--prefix-tokens',
    0,
    '--samples',
    2,
    ...configServer(1),
  );
  const { starts, requests } = seenBy(box);
  expect(starts).toHaveLength(1);
  expect(requests.map(({ prompt, max_tokens }) => `${prompt.split(' ').length} ${max_tokens}`)).toEqual(
    ['9 2', '9 5', '12 2', '12 5'].flatMap((each) => [each, each]),
  );
  expect(new Set(requests.map(({ prompt }) => prompt.split(' ').slice(0, 9).join())).size).toBe(8);
  expect(new Set(session.report().configs?.map(({ ready_s }) => ready_s)).size).toBe(1);
  expect(stdout).toContain('differ in input-tokens and output-tokens, so they did not all do the same work');
});

test('a grid over the models of a running server sends each the same rows of the dataset', async () => {
  const box = new Box();
  const server = await mockServer();
  box.write('rows.txt', 'one\ntwo\nthree\n');
  const flags = ['--url', server.url, '--dataset', 'rows.txt', '--samples', 2, '--concurrency', 1];
  const { session } = await box.finish('--grid', 'model=a,b', ...flags);
  expect(server.requests.map(({ body }) => `${body.model} ${body.messages[0].content}`)).toEqual([
    'a one',
    'a two',
    'b one',
    'b two',
  ]);
  expect(session.report()).toMatchObject({ model: null, configs: Array(2).fill({ ready_s: null, command: null }) });
});

test('each configuration has a search of its own, and is ranked by the highest load that it holds', async () => {
  const box = new Box();
  const search = ['--find-max', 'concurrency=1..4', '--slo', 'latency<560ms', '--samples', 4];
  const { code, session } = await box.finish('--grid', 'slots=2,4', ...search, ...configServer('{slots}', 300));
  const { configs = [], best, max_load, ranked_by } = session.report();
  expect(configs.map((each) => [each.max_load?.value, each.result?.load.concurrency])).toEqual([
    [2, 2],
    [4, 4],
  ]);
  expect([code, ranked_by, best?.config, best?.stage]).toEqual([0, 'goodput_per_s', 1, max_load?.stage]);
});

test('skip, stop, a crash and continue work across configurations, and no finished one runs again', async () => {
  const box = new Box();
  const load = ['--samples', 4, '--concurrency', 2];
  const session = await box.start('--grid', 'slots=hang,2,0,gated,1', ...load, ...configServer());
  await session.until(({ workers }) => workers[0]?.pid);
  expect(await box.ok('skip')).toContain('Configuration 0 (slots=hang) is skipped');
  const gated = () =>
    box.session(session.id).until(({ grid, samples }) => grid?.config === 3 && samples.in_flight === 2);
  const { grid } = await gated();
  expect(grid?.configs.map(({ config, rank }) => [config, rank])).toEqual([
    [1, 1],
    ...[3, 2, 0, 4].map((each) => [each, null]),
  ]);
  expect((await box.run('load', '--concurrency', 3)).stderr).toContain('must get the same load');

  await box.ok('stop', '--now');
  expect(outcomes(session.report())).toEqual(['skipped', 'completed', 'failed', 'unfinished', 'not_started']);
  await box.ok('continue', '--detach');
  const again = await gated();
  expect(again.grid?.configs[0]).toMatchObject({ config: 1, rank: 1 });
  kill(again.engine_pid, 'SIGKILL');
  await box.expectNothingLeft();

  box.write('open', '');
  await box.ok('continue');
  const report = session.report();
  expect(outcomes(report)).toEqual(['skipped', 'completed', 'failed', 'completed', 'completed']);
  expect(report.best?.across_runs ?? false).toBe([report.best?.config, report.best?.runner_up].includes(1));
  const counted = report.stages.filter(({ superseded }) => !superseded);
  expect(counted.map(({ config, samples }) => [config, samples.issued, samples.completed])).toEqual(
    [1, 3, 4].map((config) => [config, 4, 4]),
  );
  expect(await box.run('continue')).toMatchObject({
    code: 0,
    stderr: expect.stringContaining('1 configuration failed'),
  });

  expect((await box.run('wait', '--strict')).stderr).toContain('--strict: 3 of 5 configurations completed.');

  box.write('fixed', '');
  await box.ok('continue', '--retry-failed');
  expect(session.report().configs?.[2]).toMatchObject({ outcome: 'completed', failure: null });
  expect(seenBy(box).starts.flatMap(({ slots }) => (slots === 'hang' ? [] : slots))).toEqual(
    '2 0 gated gated gated 1 0'.split(' '),
  );
});

test('a step whose last requests a stop has cancelled is not ranked, and runs again', async () => {
  const box = new Box();
  const session = await box.start('--grid', 'slots=gated', '--duration', '50ms', '--concurrency', 2, ...configServer());
  await session.until(({ samples, elapsed_s }) => samples.in_flight === 2 && elapsed_s > 0.2);
  await box.ok('stop', '--now');
  expect(outcomes(session.report())).toEqual(['unfinished']);
  box.write('open', '');
  await box.ok('continue');
  expect(session.report().stages.map(({ superseded = false }) => superseded)).toEqual([true, false]);
  await box.ok('wait', '--strict');
});

test('a continued sweep goes on with the rows that the other configurations got', async () => {
  const box = new Box();
  let held = 0;
  const server = await mockServer((response, _, index) => (index === 2 ? held++ : response.end(GOOD_STREAM)));
  box.write('rows.txt', 'r0\nr1\nr2\nr3\nr4\n');
  const flags = ['--url', server.url, '--dataset', 'rows.txt', '--sweep', 'concurrency=1,1', '--samples', 2];
  const session = await box.start('--grid', 'model=a,b', ...flags);
  await session.until(() => held === 1);
  await box.ok('stop', '--now');
  await box.ok('continue');
  const sent = server.requests.map(({ body }) => body.messages[0].content);
  expect(sent.join(' ')).toBe('r0 r1 r2 r2 r3 r0 r1 r2 r3');
});

test("one configuration's failures are not held against another, and a running server never gets a prompt twice", async () => {
  const box = new Box();
  const server = await mockServer((response, { body }, index) => {
    const refused = body.max_tokens === 5000 || (body.max_tokens === 8 && index % 2 === 1);
    return refused ? response.writeHead(400).end('{"error":"too long"}') : response.end(GOOD_STREAM);
  });
  const flags = ['--url', server.url, '--grid', 'output-tokens=8,5000,16', '--samples', 4, '--tokenizer', 'none'];
  const { code, session } = await box.finish(...flags);
  const report = session.report();
  expect([code, outcomes(report), report.best?.config]).toEqual([0, ['completed', 'failed', 'completed'], 2]);
  expect(new Set(server.requests.map(({ body }) => body.messages[0].content)).size).toBe(12);
});

test('a configuration that was measured without one of its workers is not ranked', async () => {
  const box = new Box();
  const session = await box.start('--grid', 'slots=gated,1', '--workers', 2, '--samples', 4, ...configServer());
  await session.until(({ samples }) => samples.in_flight === 4);
  await box.ok('kill', '--worker', 'w1');
  box.write('open', '');
  await session.ended();
  expect(session.report().configs).toMatchObject([
    { outcome: 'failed', failure: expect.stringContaining('w1 had been stopped') },
    { outcome: 'completed', rank: 1 },
  ]);
});

test('a grid fails if every configuration does, and does not start the same failing workers twice', async () => {
  const box = new Box();
  const { code, stderr, session } = await box.finish(
    '--grid',
    'slots=0',
    '--grid',
    'output-tokens=1,2',
    ...configServer(),
  );
  expect([outcomes(session.report()), seenBy(box).starts.length]).toEqual([['failed', 'failed'], 1]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Every configuration failed.*CUDA out of memory/s)]);
});

test('the next workers start only once the GPU memory is back, and rates count per GPU', async () => {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  const using = (usedMb: number) => nvml.script({ gpus: [{ usedMb: 0 }, { usedMb }] });
  using(0);
  const box = new Box(nvml.env);
  const flags = ['--gpus', '0,1', '--grid', 'gpus-per-worker=1,2', '--samples', 4, '--gpu-subsample-interval', '20ms'];
  const session = await box.start(...flags, ...configServer('gated'));
  await session.until(({ samples }) => samples.in_flight === 4);
  using(9000);
  box.write('open', '');
  await session.until(({ workers }) => workers.every(({ state }) => state === 'down'));
  for (const usedMb of [8000, 7000, 6000]) {
    using(usedMb);
    await session.until(({ gpus }) => gpus[1]?.memory_used_mb === usedMb);
  }
  expect(await session.snapshot()).toMatchObject({ state: 'starting', grid: { config: 0 } });
  expect((await box.run('skip')).stderr).toContain('between two configurations');
  using(0);
  await session.ended();
  expect(
    seenBy(box)
      .starts.map(({ gpus }) => gpus)
      .sort(),
  ).toEqual(['0', '0,1', '1']);
  const { stages, configs = [] } = session.report();
  expect(stages.map(({ gpus }) => gpus.map(({ workers }) => workers.join()))).toEqual([
    ['w0', 'w1'],
    ['w0', 'w0'],
  ]);
  expect(configs.map(({ result }) => result?.value)).toEqual(
    stages.map(({ throughput }) => (throughput.samples_per_s ?? 0) / 2),
  );
});

test('--dry-run lists the configurations and the least time that they take', async () => {
  const grid = ['--grid', 'slots=1,2', '--grid', 'output-tokens=8,16'];
  const load = ['--sweep', 'rate=1,2', '--duration', '1m', '--warmup', '15s'];
  const printed = await new Box().ok('run', '--dry-run', ...grid, ...load, ...configServer());
  expect(
    /Configurations\n(.*?)\n\n/s
      .exec(printed)?.[1]
      ?.split(/\n/)
      .map((line) => line.trim().replace(/ +/g, ' ')),
  ).toEqual([
    '0 slots=1 output-tokens=8 starts 1 worker',
    '1 slots=1 output-tokens=16 needs no restart',
    '2 slots=2 output-tokens=8 starts 1 worker',
    '3 slots=2 output-tokens=16 needs no restart',
    'They are ranked by requests/s per GPU or worker.',
    'They take at least 09:00 of load, plus 2 starts of the workers.',
  ]);
  expect(printed).toContain('"max_tokens": 8');
});

test('the dashboard ranks the configurations so far, and its key skips one', async () => {
  const box = new Box();
  const session = await box.start('--grid', 'slots=2,gated,1', '--samples', 2, ...configServer());
  await session.until(({ grid, samples }) => grid?.config === 1 && samples.in_flight === 2);
  const terminal = box.terminal(['attach'], { columns: 100, rows: 30 });
  await terminal.waitFor(
    /1 +#0 +slots=2 +[\d.]+ +completed.*\n +#1 +slots=gated +running.*\n +#2 +slots=1 +not started/,
  );
  terminal.keys('>');
  await terminal.waitFor('Configuration 1 (slots=gated) will not be ranked. Skip it?');
  terminal.keys('y');
  await session.ended();
  expect(outcomes(session.report())).toEqual(['completed', 'skipped', 'completed']);
  await box
    .terminal(['attach', session.id], { columns: 100, rows: 30 })
    .waitFor(/Best: slots=[12] \(configuration [02]\)/);
});
