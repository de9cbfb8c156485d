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
 * Stops this process, and returns once it is continued. Ctrl-Z stops the whole job, as the terminal itself would.
 * Otherwise a wrapper such as npx would keep running, and the shell would never prompt. Where no shell could continue
 * the job, the kernel ignores the signal.
 */
export function stop(whom: 'job' | 'self'): void {
  process.kill(whom === 'job' ? 0 : process.pid, 'SIGTSTP');
}
