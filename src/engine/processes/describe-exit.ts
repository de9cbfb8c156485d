import type { Cause, TreeExit } from './messages.js';

/** A program raises these signals on itself. Any other signal came from outside. */
const CRASHES = ['SIGSEGV', 'SIGABRT', 'SIGBUS', 'SIGILL', 'SIGFPE', 'SIGTRAP', 'SIGSYS', 'SIGPIPE'];

export function succeeded({ exit }: TreeExit): boolean {
  return exit.kind === 'code' && exit.code === 0;
}

export function wasKilledExternally({ exit, signalled }: TreeExit): boolean {
  return !signalled && exit.kind === 'signal' && !CRASHES.includes(exit.signal);
}

export function withoutCauseBefore(treeExit: TreeExit, survivedMs: number): TreeExit {
  const kept = (error: Cause | null): Cause | null => (error !== null && error.atMs >= survivedMs ? error : null);
  const cause = kept(treeExit.cause);
  const causeIsBuried = cause !== null && treeExit.causeIsBuried;
  return { ...treeExit, cause, causeIsBuried, gpuOutOfMemory: kept(treeExit.gpuOutOfMemory) };
}

/** Returns a phrase such as "exit code 3" or "SIGKILL, not sent by benchtop". */
export function describeExit(treeExit: TreeExit): string {
  return `${treeExit.gpuOutOfMemory === null || treeExit.signalled ? '' : 'out of GPU memory, '}${describeStatus(treeExit)}`;
}

export function describeStatus({ exit, signalled }: TreeExit): string {
  switch (exit.kind) {
    case 'code':
      // A shell passes on its child's death by SIGKILL as this code.
      return `exit code ${exit.code}${exit.code === 137 && !signalled ? ' (a child got SIGKILL: out of host memory?)' : ''}`;
    case 'signal':
      if (signalled) return exit.signal;
      return `${exit.signal}, not sent by benchtop${exit.signal === 'SIGKILL' ? ' (out of host memory?)' : ''}`;
    case 'unstarted':
      return `its command could not be started: ${exit.cause}`;
    case 'lost':
      return exit.host === undefined ? 'the guardian process died' : `${exit.host} was lost`;
  }
}

/** Quotes a process's last lines, or its fatal error if those lines would hide it. */
export function quoteLastLines({ lastLines, exit, cause, causeIsBuried }: TreeExit): string {
  if (exit.kind === 'lost' || exit.kind === 'unstarted') return '';
  if (cause !== null && causeIsBuried) return ` Its error: ${cause.text}`;
  return lastLines.length === 0
    ? ' It printed nothing.'
    : ` Its last output:\n${lastLines.map((line) => `  ${line}`).join('\n')}`;
}
