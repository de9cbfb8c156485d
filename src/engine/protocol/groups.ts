import type { EndedSample } from './attempt.js';

/** Every group has statistics of its own, in memory and in each snapshot. */
export const MAX_GROUPS = 100;
/** The turns from this one on share a group. */
const LAST_TURN_GROUP = MAX_GROUPS - 1;

/** What `--group-by` names: `worker`, `turn` or a column. Without it, only the turns of conversations are grouped. */
export type GroupBy = string | null | undefined;

/** Returns the column that `--group-by` names, if it names one. `row.worker` is a column called worker. */
export function groupColumn(by: GroupBy): string | null {
  return !by || by === 'worker' || by === 'turn' ? null : by.replace(/^row\./, '');
}

export function groupOf(by: GroupBy, { worker, turn = null, group_name }: EndedSample): string | null {
  if (by === 'worker') return worker;
  if (by && by !== 'turn') return group_name ?? null;
  return turn === null ? null : turnGroup(turn);
}

export function turnGroup(turn: number): string {
  return turn < LAST_TURN_GROUP ? String(turn) : `${LAST_TURN_GROUP}+`;
}

/** Puts w2 before w10. */
export function byGroupName(a: string, b: string): number {
  return a.localeCompare(b, 'en', { numeric: true });
}
