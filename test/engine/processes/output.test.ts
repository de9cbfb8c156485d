import { readFileSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { describeExit } from '../../../src/engine/processes/describe-exit.js';
import { readProc } from '../../support/box.js';
import { Bench, bystander } from './bench.js';

test('a huge line and a flood are drained in bounded memory, and the log has all of them', async () => {
  const bench = new Bench();
  const guardian = await bench.pid();
  const peakBytes = (): number => 1024 * Number(/VmHWM:\s*(\d+)/.exec(readProc(guardian, 'status'))?.[1]);
  const before = peakBytes();
  const tree = bench.sh('head -c 200000000 /dev/zero; echo; seq 1000000', { keepBytes: { stdout: 15 } });
  const { stdout, lastLines } = await tree.ended;
  const totalBytes = 200_000_001 + 6_888_896;
  expect(statSync(tree.logPath).size).toBe(totalBytes);
  expect(stdout).toBe(`[benchtop] the first ${totalBytes - 15} bytes are left out\n999999\n1000000\n`);
  expect(lastLines.at(-1)).toBe('1000000');
  expect(peakBytes() - before).toBeLessThan(150_000_000);
});

test('a progress bar overwrites its line and control codes are dropped, but the log stays raw', async () => {
  const bar = Array.from({ length: 300 }, (_, step) => `\r\x1b[2K\x1b[32m${step}\x1b[0m`).join('');
  const raw = `loading\r\n${bar}\n\x1b[1A\x1b]0;title\x07naïve\r\nno newline`;
  const tree = new Bench().sh('', { argv: ['printf', '%s', raw] });
  expect((await tree.ended).lastLines).toEqual(['loading', '299', 'naïve', 'no newline']);
  expect(readFileSync(tree.logPath, 'utf8')).toBe(raw);
});

test('a traceback at death is read to its end', async () => {
  const ending = await new Bench().python(`
print('step\\n' * 100000)
raise RuntimeError('CUDA out of memory. Tried to allocate 2.00 GiB')`).ended;
  expect(ending.lastLines).toContain('RuntimeError: CUDA out of memory. Tried to allocate 2.00 GiB');
  expect(describeExit(ending)).toBe('out of GPU memory, exit code 1');
});

test('a child can open /dev/stdout and /dev/stderr', async () => {
  const tree = new Bench().sh('echo out >/dev/stdout; echo err >/dev/stderr', {
    keepBytes: { stdout: 99, stderr: 99 },
  });
  expect(await tree.ended).toMatchObject({ exit: { code: 0 }, stdout: 'out\n', stderr: 'err\n' });
});

test('a log that cannot be written does not hold up the process', async () => {
  const bench = new Bench();
  for (const log of ['/dev/full', '/no/such/folder/log'])
    expect(await bench.sh('head -c 10000000 /dev/zero', { log }).ended).toMatchObject({ exit: { code: 0 } });
});

test('a ready line is seen in colour and unfinished, and only once', async () => {
  const tree = new Bench().sh(`printf 'INFO \\033[1mnow\\033[0m up'; exec sleep 60`, { readyLine: 'now up' });
  const readyCount = (): number => tree.notices.filter(({ event }) => event === 'ready-line').length;
  await expect.poll(readyCount).toBe(1);
  tree.kill();
  await tree.ended;
  expect(readyCount()).toBe(1);
});

test("a [PID] line is believed only of the tree's own processes", async () => {
  const bench = new Bench();
  const [neighbour] = await bench.sh('exec sh -c "$IDLE"').pids(1);
  const lies = [bystander(), neighbour, '$PPID', 0, '9'.repeat(30)].map((pid) => `echo [PID]${pid};`).join(' ');
  const tree = bench.sh(`${lies} echo pid $$; setsid sleep 60 & echo pid $!; echo "INFO w0 [PID]$!"; wait`);
  const pids = await tree.pids(2);
  await expect.poll(() => tree.notices.flatMap((notice) => (notice.event === 'pid' ? notice.pid : []))).toEqual(pids);
});

test('[METRICS] lines are read in every form, and malformed ones are noted in the log', async () => {
  const lines = [
    '[METRICS]PredictionTime.Milliseconds:41.07|#ModelName:tagger,Level:Model|#type:GAUGE|#hostname:box,1798176000,s-17',
    '2026-01-01 INFO [METRICS]Speed.tok/s:1e+16|#|#hostname:box,1798176000',
    '[METRICS]Batch.Count:2|#Level:Host|#hostname:box,1798176000,s-1,2',
    '\x1b[32m[METRICS]val.loss:0.42\x1b[0m',
    '[METRICS]val.loss:-0.5\r[METRICS]val.loss:nan',
    '[METRICS]no value',
    '[METRICS]loss:high',
    '[METRICS]:1',
  ];
  const tree = new Bench().sh('', { argv: ['sh', '-c', 'printf "%s\\n" "$@" >&2', 'sh', ...lines] });
  await tree.ended;
  expect(tree.notices.flatMap((notice) => (notice.event === 'metrics' ? notice.batch : []))).toMatchObject([
    {
      series: [
        {
          name: 'PredictionTime',
          unit: 'Milliseconds',
          dimensions: { ModelName: 'tagger', Level: 'Model' },
          last: 41.07,
        },
        { name: 'Speed', unit: 'tok/s', last: 1e16 },
        { name: 'Batch', unit: 'Count', dimensions: { Level: 'Host' } },
        { name: 'val.loss', unit: null, count: 2, non_finite: 1, min: -0.5, max: 0.42, last: null },
      ],
      samples: [
        { sample: 17, name: 'PredictionTime', value: 41.07 },
        { sample: 1, name: 'Batch', value: 2 },
        { sample: 2, name: 'Batch', value: 2 },
      ],
    },
  ]);
  expect(tree.log().match(/^\[benchtop\] skipped a malformed metrics line/gm)).toHaveLength(3);
});
