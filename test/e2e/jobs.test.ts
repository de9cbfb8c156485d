import { expect, test } from 'vitest';
import { Box, kill, stateOf } from '../support/box.js';
import { scripted } from '../support/servers.js';

test("a job's values arrive as they are, and its output, exit code, metrics and log are kept", async () => {
  const box = new Box();
  const values = ['two words', `it's "quoted"`, '$(touch pwned) `x` ;', '{worker} *', '-n'];
  box.write('jobs.jsonl', values.map((x) => `{"x":${JSON.stringify(x)},"model":1.10}`).join('\n'));
  const script = 'printf "%s|" "$@" "$PYTHONUNBUFFERED" "$TF_CPP_MIN_LOG_LEVEL"; echo "[METRICS]loss:0.{sample}" >&2';
  const { code, stdout, session } = await box.finish(
    ...[
      '--workers',
      2,
      '--dataset',
      'jobs.jsonl',
      '--env',
      'TF_CPP_MIN_LOG_LEVEL=3',
      '--',
      'sh',
      '-c',
      script,
      '_',
      '{x}',
      'm={row.model}',
      '{"a":{}}',
      '{{x}}',
    ],
  );
  expect(code).toBe(0);
  const outputs = session.outputs();
  expect(outputs.map(({ output }) => output)).toEqual(values.map((x) => `${x}|m=1.10|{"a":{}}|{x}|1|3|`));
  expect(outputs[3]).toMatchObject({
    input: { x: values[3] },
    exit_code: 0,
    metrics: { loss: 0.3 },
    ttft_ms: null,
    latency_ms: expect.any(Number),
  });
  expect(session.read(outputs[3].log)).toContain('[METRICS]loss:0.3');
  expect(await box.ok('logs', '--sample', 3)).toBe(session.read(outputs[3].log));
  expect(session.report().metrics).toMatchObject([
    { name: 'loss', count: 5, min: 0, max: 0.4, mean: expect.closeTo(0.2) },
  ]);
  expect(stdout).toMatch(/^ +4 +done +-n .* 0\.4$/m);
});

test('the ways in which a job ends are told apart, and what it leaves running goes with it', async () => {
  const box = new Box();
  const endings = {
    'setsid sleep 600 & echo $!': null,
    'echo no such file >&2; exit 3': 'exit_3',
    'trap "exit 0" TERM; sleep 600 & wait': 'timeout',
    'kill -9 $$': 'killed_externally',
    'kill -SEGV $$': 'crashed',
    'echo torch.OutOfMemoryError: CUDA out of memory. >&2; seq 50 >&2; exit 1': 'cuda_oom',
  };
  box.write('job.sh', 'ulimit -c 0; eval "$1"');
  box.write('jobs.txt', Object.keys(endings).join('\n'));
  const { code, session } = await box.finish(
    '--workers',
    6,
    '--timeout',
    '2s',
    '--dataset',
    'jobs.txt',
    '--',
    'sh',
    'job.sh',
    '{}',
  );
  const outputs = session.outputs();
  expect([code, ...outputs.map(({ error }) => error?.kind ?? null)]).toEqual([1, ...Object.values(endings)]);
  expect(stateOf(Number(outputs[0].output))).toBeNull();
  expect(outputs[1]).toMatchObject({ exit_code: 3, error: { message: 'exit code 3: no such file' } });
  expect(outputs[5].error.message).toContain('CUDA out of memory');
  await box.expectNothingLeft();
});

test('a killed job is cancelled and its worker takes the next; a paused worker takes none', async () => {
  const box = new Box();
  const session = await box.start(
    '--workers',
    2,
    '--samples',
    6,
    '--',
    'sh',
    '-c',
    'echo "[METRICS]step:1"; [ {sample} -gt 1 ] || sleep 600',
  );
  await session.until(({ workers }) => workers.every(({ metrics }) => metrics.step === 1));
  expect(JSON.parse(await box.ok('status', '--json')).workers[0].metrics).toEqual({ step: 1 });
  await session.control({ verb: 'pause', worker: 'w1' });
  expect(await box.ok('kill', '--worker', 'w0')).toContain('Killed job 0 on w0');
  await session.until(({ samples }) => samples.completed === 4);
  await session.control({ verb: 'kill', worker: 'w1' });
  expect((await session.ended()).exit_code).toBe(0);
  expect(session.outputs().map(({ worker, error }) => `${worker} ${error?.kind}`)).toEqual([
    'w0 killed',
    'w1 killed',
    ...Array(4).fill('w0 undefined'),
  ]);
});

test('with no dataset the command runs once, and of a flood only the end is kept as output', async () => {
  const { session } = await new Box().finish('--', 'sh', '-c', 'head -c 30000000 /dev/zero | tr "\\0" x; echo end');
  const [only, ...others] = session.outputs();
  expect([others, only.output.slice(-5), session.read(only.log).length]).toEqual([[], 'xend\n', 30_000_004]);
  expect(only.output.length).toBeLessThan(1.1 * 2 ** 20);
});

test('rows from standard input are never cycled, and a failed job is retried', async () => {
  const box = new Box();
  const script = '[ "$1" != never ] && [ -e "$1" ] || { touch "$1"; exit 1; }';
  const running = box.run(
    'run',
    '--dataset',
    '-',
    '--duration',
    '1h',
    '--retries',
    2,
    '--',
    'sh',
    '-c',
    script,
    '_',
    '{name}',
  );
  running.child.stdin?.end('name,size\r\nflaky,1\r\nnever,2\r\n');
  expect((await running).code).toBe(1);
  const session = await box.latest();
  expect(session.outputs().map(({ status, attempts, log }) => [status, attempts, log])).toEqual([
    ['completed', 2, 'logs/w0/0.2.log'],
    ['failed', 3, 'logs/w0/1.3.log'],
  ]);
  expect(session.report().samples).toMatchObject({ issued: 2, completed: 1, failed: 1, retries: 3 });
});

test('a launcher is used if it works, and is otherwise skipped with a warning', async () => {
  const box = new Box();
  const launched = (launcher: string) => box.finish('--launcher', launcher, '--', 'sh', '-c', 'echo "[$VIA]"');
  const [good, bad, missing] = await Promise.all([
    launched("env 'VIA=a {worker}'"),
    launched('false -x'),
    launched('no-such-launcher'),
  ]);
  expect([good, bad, missing].map(({ session }) => session.outputs()[0].output)).toEqual(['[a w0]\n', '[]\n', '[]\n']);
  expect(good.session.report().warnings).toEqual([]);
  expect(bad.stdout).toContain('The launcher does not work here, so it is left out: false -x (exit code 1)');
  expect(missing.session.report().warnings[0]?.code).toBe('launcher_skipped');
});

test('a server that dies is restarted as often as allowed and its samples retried; then the session fails', async () => {
  const box = new Box();
  const session = await box.start(
    '--restarts',
    1,
    '--retries',
    1,
    '--concurrency',
    2,
    '--ready-line',
    'listening',
    ...scripted('--gate', 'open'),
  );
  for (const restarts of [0, 1]) {
    const { workers } = await session.until(
      ({ workers: [only], oldest }) => only?.restarts === restarts && oldest[1]?.chunks === 1,
    );
    kill(workers[0]?.pid, 'SIGKILL');
  }
  expect(await session.ended()).toMatchObject({
    state: 'failed',
    failure: expect.stringContaining('SIGKILL, not sent by benchtop'),
  });
  expect(session.outputs().slice(0, 2)).toMatchObject(Array(2).fill({ status: 'failed', attempts: 2 }));
});

test('a command that delegates is warned of, and is not paused', async () => {
  const box = new Box();
  box.write('docker', '#!/bin/sh\nsleep 600');
  await box.finish('--', 'chmod', '+x', 'docker');
  const session = await box.start('--', 'env', 'A=1', './docker', 'run');
  expect((await session.snapshot()).warnings[0]?.code).toBe('delegated_command');
  await expect(session.control({ verb: 'pause' })).rejects.toThrow('Use hold instead');
});
