import { basename } from 'node:path';
import { nowMs } from '../util/clock.js';
import { type Identity, type ProcessInfo, readProcFile, readProcLink } from './proc.js';

export const SHELLS = ['sh', 'bash', 'dash', 'zsh', 'ksh', 'fish'];

/** A shell that has shown no reaction to SIGTERM for this long is waiting for its foreground command. */
const SHELL_REACTION_MS = 300;
const SIGQUIT_BIT = 0b100;

/**
 * Gives each process one SIGTERM, after the processes that may still need it have exited. A trainer cannot save its
 * checkpoint if its data loaders, or the `tee` that it prints to, die first.
 */
export class SigtermSequence {
  private readonly signalled = new Map<number, { atMs: number; children: number[] }>();
  /** Processes that were never seen below the first one are daemons, and are signalled last. */
  private readonly descendants = new Set<number>();

  constructor(private readonly root: Identity | null) {}

  /** Returns the processes to signal now, each only once. `alive` is ordered oldest first. */
  due(alive: ProcessInfo[]): ProcessInfo[] {
    const { root, descendants } = this;
    for (const { pid, parent, startTicks } of alive)
      if (descendants.has(parent) || (pid === root?.pid && startTicks === root.startTicks)) descendants.add(pid);
    const related = alive.filter(({ pid }) => descendants.has(pid));
    const members = related.length > 0 ? related : alive;
    const pids = new Set(members.map(({ pid }) => pid));
    const tops = members.filter(({ parent }) => !pids.has(parent));
    // The loop also visits what it appends, which reaches through nested shells.
    for (const top of tops) tops.push(...this.foregroundOf(top, members));
    const due = withoutPipeReaders(
      tops.filter(({ pid }) => !this.signalled.has(pid)),
      tops,
    );
    for (const { pid } of due)
      this.signalled.set(pid, { atMs: nowMs(), children: childrenAmong(members, pid).map((child) => child.pid) });
    return due;
  }

  /** A shell runs its trap only once its foreground command has ended, so that command must be signalled too. */
  private foregroundOf({ pid }: ProcessInfo, members: ProcessInfo[]): ProcessInfo[] {
    const sent = this.signalled.get(pid);
    if (sent === undefined || nowMs() - sent.atMs < SHELL_REACTION_MS) return [];
    if (!SHELLS.includes(basename(readProcLink(pid, 'exe') ?? ''))) return [];
    const children = childrenAmong(members, pid);
    const runsTrap = children.some((child) => !sent.children.includes(child.pid));
    return runsTrap ? [] : children.filter((child) => !isInBackground(child));
  }
}

function childrenAmong(members: ProcessInfo[], pid: number): ProcessInfo[] {
  return members.filter(({ parent }) => parent === pid);
}

/** A shell starts a command that ends in `&` with SIGQUIT ignored. */
function isInBackground({ pid }: ProcessInfo): boolean {
  const lastDigit = /^SigIgn:\s*\w*(\w)$/m.exec(readProcFile(pid, 'status') ?? '')?.[1] ?? '0';
  return (Number.parseInt(lastDigit, 16) & SIGQUIT_BIT) !== 0;
}

/** Leaves out the candidates whose standard input is a pipe into which one of `writers` prints. */
function withoutPipeReaders(candidates: ProcessInfo[], writers: ProcessInfo[]): ProcessInfo[] {
  return candidates.filter(({ pid }) => {
    const input = readProcLink(pid, 'fd/0');
    const feeds = (writer: ProcessInfo): boolean =>
      writer.pid !== pid && ['fd/1', 'fd/2'].some((output) => readProcLink(writer.pid, output) === input);
    return !(input?.startsWith('pipe:') && writers.some(feeds));
  });
}
