import { existsSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, type TestSession } from '../support/box.js';

function backdate({ folder }: TestSession, days: number) {
  const time = new Date(Date.now() - days * 86_400_000);
  utimesSync(join(folder, 'session.json'), time, time);
}

test('a stopped grid fails a strict wait until it has been continued', async () => {
  const box = new Box();
  const script = 'seq 3; echo "$1"; until [ -e go ]; do sleep 0.05; done';
  const session = await box.start('--grid', 'x=007,1..2', '--', 'sh', '-c', script, '_', '{x}');
  await expect.poll(() => box.ok('logs', '--tail', 2), { timeout: 20_000 }).toBe('==> job 0 on w0 <==\n3\n007\n');
  expect(await box.ok('rm', '--older-than', '0s')).toContain('No session');
  const stopped = session.control({ verb: 'stop' });
  await session.until(({ state }) => state !== 'running');
  box.write('go', '');
  await stopped;
  const [plain, strict] = await Promise.all([box.run('wait'), box.run('wait', '--strict')]);
  expect([plain.code, strict.code]).toEqual([0, 1]);
  expect(strict.stderr).toContain('1 of 3 jobs completed; 2 never started.');
  await box.ok('continue');
  await box.ok('wait', '--strict');
  expect(session.outputs().map(({ input }) => input.x)).toEqual(['007', '1', '2']);
});

test('piped commands that fail stay in the tmux line for a while, and are deleted once they are old', async () => {
  const box = new Box();
  const running = box.run('run', '--commands', '-');
  running.child.stdin?.end('echo {sample} | tr a-z A-Z\ntest -e fixed\n');
  expect((await running).code).toBe(1);
  const session = await box.latest();
  expect(session.outputs()[0].output).toBe('{SAMPLE}\n');
  expect(await box.ok('status', '--tmux')).toBe('commands ENDED 1 failed\n');
  backdate(session, 1);
  await box.ok('report');
  expect(await box.ok('status', '--tmux')).toBe('');
  box.write('fixed', '');
  await box.ok('continue', '--retry-failed');

  backdate(session, 8);
  expect((await box.run('rm', '--older-than', 7)).code).toBe(2);
  expect(await box.ok('rm', '--older-than', '9d')).toContain('No session');
  expect(await box.ok('rm', '--older-than', '7d')).toBe(`Deleted ${session.id}.\n`);
  expect(existsSync(session.folder)).toBe(false);
});
