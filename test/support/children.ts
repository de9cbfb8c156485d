import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { onTestFinished } from 'vitest';
import { readStartTicks } from '../../src/engine/processes/proc.js';

export const IS_ROOT = process.getuid?.() === 0;
export const NOBODY_UID = 65_534;

/** Starts a process that is killed when the test ends. `exited` resolves with its exit code and signal. */
export function startChild([file = '', ...args] = ['sleep', '600'], uid?: number) {
  const child = spawn(file, args, { stdio: ['ignore', 'pipe', 'ignore'], cwd: '/', uid });
  const exited = once(child, 'exit');
  onTestFinished(async () => {
    child.kill('SIGKILL');
    await exited;
  });
  const pid = Number(child.pid);
  return { pid, start_ticks: Number(readStartTicks(pid)), child, exited };
}
