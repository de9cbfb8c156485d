import { JOB_ENDINGS } from '../protocol/jobs.js';
import type { LastAttempt } from '../store/reader.js';

/**
 * Which samples a continued session runs. `cut-off` are those that never started or that a crash interrupted, and a
 * list has their ids. A completed sample never runs again.
 */
export type Selection = 'unfinished' | 'unfinished-and-failed' | 'failed' | 'cut-off' | number[];

/** `last` is `null` for a sample that was never issued. */
export function isSelected(selection: Selection, sample: number, last: LastAttempt | null): boolean {
  if (last?.status === 'completed') return false;
  if (Array.isArray(selection)) return selection.includes(sample);
  if (selection === 'failed') return last?.status === 'failed';
  if (last === null || last.status === null || last.kind === JOB_ENDINGS.requeued) return true;
  if (selection === 'cut-off' || last.kind === JOB_ENDINGS.removed) return false;
  return last.status === 'cancelled' || selection === 'unfinished-and-failed';
}
