import { JOB_ENDINGS, wasRequeued } from '../protocol/jobs.js';
import type { LastAttempt } from '../store/sample-reader.js';
import { type IdRanges, inRanges } from '../util/id-ranges.js';

/**
 * Which samples a continued session runs. `cut-off` are those that were queued or running at a crash, and a
 * list has their ids. A completed sample never runs again.
 */
export type Selection = 'unfinished' | 'unfinished-and-failed' | 'failed' | 'cut-off' | number[];

/** `queuedAgain` means that the user had asked for another attempt, which never started. */
export type PastAttempt = LastAttempt & { queuedAgain: boolean };

/** `last` is `null` for a sample that was never issued. `leftOut` has the samples that the previous run did not take up. */
export function isSelected(selection: Selection, leftOut: IdRanges, sample: number, last: PastAttempt | null): boolean {
  if (last?.status === 'completed') return false;
  if (Array.isArray(selection)) return selection.includes(sample);
  if (selection === 'failed') return last?.status === 'failed';
  if (last === null || last.queuedAgain || wasRequeued(last.kind))
    return selection !== 'cut-off' || !inRanges(leftOut, sample);
  if (last.status === null) return true;
  if (selection === 'cut-off' || last.kind === JOB_ENDINGS.removed) return false;
  return last.status === 'cancelled' || selection === 'unfinished-and-failed';
}
