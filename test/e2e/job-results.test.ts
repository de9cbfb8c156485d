import { cpSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import type { Job } from '../../src/engine/protocol/jobs.js';
import { Box, fixture, warningCodes } from '../support/box.js';
import { FILLED, JobBox } from '../support/job-box.js';

const LOSS = ['--metric', String.raw`loss=loss=(\S+)`];

async function listed(box: Box, ...args: string[]): Promise<Job[]> {
  return JSON.parse(await box.ok('jobs', '--json', ...args));
}

test('the summary, the page and jobs show each job with its own metric, and no mean of them', async () => {
  const box = new Box();
  const script = 'echo loss=1e248; echo loss=$1; [ $1 != 7 ] || { echo broken >&2; exit 3; }';
  const flags = ['--grid', 'x=10,nan,9,7', ...LOSS, '--metric', 'acc=acc=(.*)'];
  const { stdout, session } = await box.finish(...flags, '--', 'sh', '-c', script, '_', '{x}');
  expect(stdout).toMatch(/^ +2 +done +9 .* 9\n +0 +done +10 .* 10\n +3 +exit 3 +7 .* 7\n +1 +done +nan .* nan$/m);
  expect(stdout).not.toMatch(/e\+24|latency|request|token/i);
  expect(session.read('report.html')).not.toMatch(/<h2>(Metrics|Latency)/);
  expect(session.report().metrics).toMatchObject([{ name: 'loss', max: 1e248 }]);
  expect(warningCodes(session.report())).toEqual(['metric_unmatched']);

  const [descending, failed, csv, unknown] = await Promise.all([
    listed(box, '--sort', 'loss', '--desc'),
    box.ok('jobs', '--failed'),
    box.ok('jobs', '--csv', '--sort', 'x'),
    box.run('jobs', '--sort', 'los'),
  ]);
  expect(descending.map(({ metrics }) => metrics.loss)).toEqual([10, 9, 7, null]);
  expect(descending[2]).toMatchObject({ id: 3, state: 'failed', params: { x: '7' }, error: { kind: 'exit_3' } });
  expect(failed).toMatch(/^job .*\n +3 +exit 3 .*broken\n$/);
  expect(csv).toMatch(/^id,state,x,loss,acc,.*\n3,failed,7,7,,.*\n2,completed,9,9,/);
  expect(unknown).toMatchObject({ code: 2, stderr: expect.stringContaining('loss, acc, x, id, duration') });
});

test("a live session lists a running job's bar and latest metric, and what the next one waits for", async () => {
  const box = JobBox.withGpus(FILLED, {});
  const script = String.raw`printf '\r 10%%|#  | loss=2.5]\r 61%%|## | loss=0.41]' >&2; exec "$@"`;
  const flags = ['--gpus', 'free', '--wait', '--grid', 'name=a,b', ...LOSS];
  await box.start(...flags, '--', 'sh', '-c', script, '_', ...box.job, '{name}');
  await expect
    .poll(() => listed(box), { timeout: 20_000 })
    .toMatchObject([
      { state: 'running', gpus: [1], metrics: { loss: 0.41 }, progress_percent: 61, duration_s: expect.any(Number) },
      { state: 'queued', params: { name: 'b' }, gpus: [], duration_s: null, waiting: expect.stringContaining('GPU') },
    ]);
  expect(await box.ok('jobs')).toMatch(/running +a +1 +\d\d:\d\d +61% +0\.41\n +1 +waiting +b .* for .*GPU/);
});

test('jobs lists stored sessions of format 1, and refuses a session of requests', async () => {
  const box = new Box();
  cpSync(fixture('data/sessions'), join(box.dir, 'old'), { recursive: true });
  const manifest = 'old/format-1-crashed/session.json';
  box.write(manifest, readFileSync(join(box.dir, manifest), 'utf8').replace('"gpu-box"', JSON.stringify(hostname())));
  const [ended, crashed, requests] = await Promise.all([
    listed(box, './old/format-1-jobs'),
    box.run('jobs', './old/format-1-crashed'),
    box.run('jobs', './old/format-1-demo-sweep'),
  ]);
  expect(ended).toMatchObject(
    [1, 2, 3, 4, 5, 6].map((score) => ({ state: 'completed', params: { x: String(score) }, metrics: { score } })),
  );
  expect(crashed.stdout).toMatch(/^job .*\n( +\d +done .*\n){3}( +\d +interrupted .*\n){2}$/);
  expect(crashed.stderr).toContain('leaves out 3 jobs');
  expect(requests).toMatchObject({ code: 2, stderr: expect.stringContaining('has no jobs') });
});

test('a pattern that would never finish is given up, while the other is read and the timeout holds', async () => {
  const box = new Box();
  const script = `echo ${'a'.repeat(60)}!; echo loss=3; exec sleep 600`;
  const flags = ['--metric', 'slow=^(a+)+$', ...LOSS, '--timeout', '1s'];
  const { session } = await box.finish(...flags, '--', 'sh', '-c', script);
  expect(session.outputs()).toMatchObject([{ error: { kind: 'timeout' }, metrics: { loss: 3 } }]);
  expect(warningCodes(session.report())).toEqual(['metric_too_slow']);
});

test('--stall warns about the silent job on an idle GPU, and not about one that prints or computes', async () => {
  const box = JobBox.withGpus({ util: 0 }, { util: 0 }, { util: 80 });
  const script = 'until [ -e go ]; do [ $CUDA_VISIBLE_DEVICES != 1 ] || echo alive; sleep 0.05; done';
  const session = await box.start('--gpus', '0-2', '--samples', 3, '--stall', '2s', '--', 'sh', '-c', script);
  await session.until(({ warnings }) => warnings.some(({ code }) => code === 'job_stalled'));
  expect(await box.ok('jobs')).toMatch(/0 +stalled .*1 +running/s);
  expect(await box.ok('status', '--tmux')).toContain('1 stalled');
  box.release();
  await session.ended();
  expect(session.report().warnings.filter(({ code }) => code === 'job_stalled')).toMatchObject([
    { message: expect.stringMatching(/^Job 0 stalled: .* left GPU 0 idle/) },
  ]);
  expect(session.report().samples.completed).toBe(3);
});

test('a metric is called missing once, and only while no job of any run of the session has printed it', async () => {
  const box = new Box();
  const flags = ['--name', 'm', '--grid', 's=1', ...LOSS, '--metric', 'acc=acc: (\\S+)?'];
  const { session } = await box.finish(...flags, '--', 'echo', 'loss={s}');
  const warningsAfter = async (...command: string[]) => {
    await box.ok('add', 'm', '--', ...command);
    expect((await box.run('wait', 'm')).stdout).not.toContain('--metric loss');
    return session.report().warnings.map(({ message }) => message);
  };
  expect(await warningsAfter('true')).toEqual([
    expect.stringMatching(/^--metric acc has found no.*\n2 jobs completed/),
  ]);
  expect(await box.ok('report', 'm', '--format', 'markdown')).toContain('`acc: (\\S+)?`');
  expect(await warningsAfter('echo', 'acc: 1')).toEqual([]);
  expect(await warningsAfter('true')).toEqual([]);
});
