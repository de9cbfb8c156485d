import { nowMs } from '../protocol/clock.js';
import { familyOf, markOf } from './marks.js';
import { Members } from './members.js';
import { terminate } from './signals.js';

/** Ends what a dead guardian left behind. `sinceTicks` is when its owner started. Returns the survivors' PIDs. */
export function sweepFamily(family: number, sinceTicks: number, graceMs: number): Promise<number[]> {
  const killAtMs = nowMs() + graceMs;
  const members = new Members({ sinceTicks, includes: ({ pid }) => familyOf(markOf(pid) ?? 0) === family });
  return terminate(members, () => killAtMs);
}
