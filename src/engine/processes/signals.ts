import { setTimeout as sleep } from 'node:timers/promises';
import { nowMs } from '../util/clock.js';
import { type Identity, isStopped, signal, signalGroup } from './proc.js';
import { SigtermSequence } from './sigterm-order.js';
import type { Scan, TreeMembers } from './tree-members.js';

/** The default wait between SIGTERM and SIGKILL is short, because `kill` means now. */
export const KILL_GRACE_MS = 2000;

const FREEZE_WAIT_MS = 2000;
/** A process that holds tens of gigabytes on a GPU takes seconds to die. */
const DEATH_WAIT_MS = 30_000;

/** Stops every member, also those forked meanwhile. Returns the PIDs that could not be stopped. */
export async function freeze(members: TreeMembers): Promise<number[]> {
  const deadlineMs = nowMs() + FREEZE_WAIT_MS;
  // A scan misses a child that is forked during it, so two clean scans are needed.
  for (let round = 0, clean = 0; clean < 2; round++) {
    const refused: number[] = [];
    const { alive, groups, hasNewDeaths } = await members.scan((member) => {
      if (member.state !== 'Z' && !isStopped(member) && !signal(member, 'SIGSTOP')) refused.push(member.pid);
    });
    for (const group of groups) signalGroup(group, 'SIGSTOP');
    clean = alive.every(isStopped) && !hasNewDeaths ? clean + 1 : 0;
    // A process in state D has the signal pending, and runs no more of its own code.
    if (nowMs() > deadlineMs) return refused;
    if (clean === 0) await sleep(backoffMs(round));
  }
  return [];
}

export async function thaw(members: TreeMembers): Promise<void> {
  wake(await members.scan());
}

/**
 * Sends SIGTERM from the top down, starting with `root`, and SIGKILL to all from `killAtMs()` on. That deadline may
 * move closer meanwhile. Returns the survivors' PIDs.
 */
export async function terminate(
  members: TreeMembers,
  killAtMs: () => number,
  root: Identity | null = null,
): Promise<number[]> {
  const sequence = new SigtermSequence(root);
  for (let round = 0, clean = 0; clean < 2; round++) {
    const scan = await members.scan();
    const { alive, groups, hasNewDeaths } = scan;
    const overdueMs = nowMs() - killAtMs();
    if (overdueMs < 0) {
      for (const member of sequence.due(alive)) signal(member, 'SIGTERM');
      // A stopped process acts on SIGTERM only once it runs again, and may need its children to run too.
      if (round === 0 || alive.some(isStopped)) wake(scan);
    } else {
      const reached = alive.filter((member) => signal(member, 'SIGKILL'));
      for (const group of groups) signalGroup(group, 'SIGKILL');
      // A process that refuses SIGKILL belongs to another user, as after `sudo`.
      const refused = overdueMs > 1000 && alive.length > 0 && reached.length === 0;
      if (refused || overdueMs > DEATH_WAIT_MS) return alive.map(({ pid }) => pid);
    }
    clean = alive.length === 0 && !hasNewDeaths ? clean + 1 : 0;
    if (clean === 0) await sleep(backoffMs(round));
  }
  return [];
}

function wake({ alive, groups }: Scan): void {
  // Children wake first, since a parent might take a stopped child for job control.
  for (const member of alive.toReversed()) signal(member, 'SIGCONT');
  for (const group of groups) signalGroup(group, 'SIGCONT');
}

function backoffMs(round: number): number {
  return Math.min(2 ** round, 50);
}
