import { readFileSync } from 'node:fs';

/** Whether the shell has left the terminal to this process. One in the background that touches it is stopped. */
export function inForeground(): boolean {
  const stat = readFileSync('/proc/self/stat', 'latin1');
  const [, , group, , , foreground = 0] = stat
    .slice(stat.lastIndexOf(')') + 2)
    .split(' ')
    .map(Number);
  return foreground <= 0 || foreground === group;
}

/**
 * Stops, and returns once continued. Ctrl-Z stops the whole job, as the terminal itself would: else a wrapper such as
 * npx runs on, and the shell never prompts. Where no shell could continue it, the kernel ignores the signal.
 */
export function stop(whom: 'job' | 'self'): void {
  process.kill(whom === 'job' ? 0 : process.pid, 'SIGTSTP');
}
