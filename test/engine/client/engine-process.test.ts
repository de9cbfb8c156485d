import { expect, onTestFinished, test } from 'vitest';
import { endSpareEngine, startSpareEngine, takeEngine } from '../../../src/engine/client/engine-process.js';
import { Box, readProc } from '../../support/box.js';

function children() {
  return readProc(process.pid, `task/${process.pid}/children`).split(' ').filter(Boolean).map(Number);
}

test('the spare engine is the next one taken, and is then no longer ended as a spare', async () => {
  startSpareEngine();
  const started = children();
  const { child } = takeEngine();
  onTestFinished(() => void child.kill('SIGKILL'));
  expect(started).toContain(child.pid);
  await endSpareEngine();
  expect(child.killed).toBe(false);
  // Without settings, an engine ends by itself once its launcher has gone.
  child.disconnect();
  await expect.poll(() => child.exitCode).not.toBeNull();
});

test('a run that is refused before it needs its engine leaves no process and no session', async () => {
  const box = new Box();
  expect((await box.run('run', '--no-such-flag')).code).toBe(2);
  expect(box.processes()).toEqual([]);
  expect(JSON.parse(await box.ok('ls', '--json'))).toEqual([]);
});
