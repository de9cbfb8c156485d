import { nowMs } from '../util/clock.js';
import { terminate } from './signals.js';
import { sessionTagOf, treeTagOf } from './tags.js';
import { TreeMembers } from './tree-members.js';

/** Ends what a dead guardian left behind. `sinceTicks` is when its owner started. Returns the survivors' PIDs. */
export function killOrphans(sessionTag: number, sinceTicks: number, graceMs: number): Promise<number[]> {
  const killAtMs = nowMs() + graceMs;
  const members = new TreeMembers({
    sinceTicks,
    includes: ({ pid }) => sessionTagOf(treeTagOf(pid) ?? 0) === sessionTag,
  });
  return terminate(members, () => killAtMs);
}
