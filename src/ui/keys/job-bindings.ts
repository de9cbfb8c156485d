import type { Binding } from '../state/binding.js';
import { jobPage, reverseSort, stepSort } from '../state/job-list.js';
import type { Change, View } from '../state/view.js';
import { moveJob } from './job-controls.js';
import { RANK } from './ranks.js';

const group = 'Table of jobs';

/** The keys that sort the jobs and reorder the queue. They are part of `BINDINGS`. */
export const JOB_BINDINGS: readonly Binding<View, Change>[] = [
  {
    group,
    keys: ['o'],
    help: 'sort by the next column; after the last, by the order of the queue',
    hint: (view) => showsTable(view) && { keys: 'o', word: 'sort', rank: RANK.pane },
    run: (view) => stepSort(view, 1),
  },
  {
    group,
    keys: ['O'],
    help: 'reverse the sort',
    hint: (view) => showsTable(view) && view.ui.jobSort !== null && { keys: 'O', word: 'reverse', rank: RANK.useful },
    run: reverseSort,
  },
  {
    group,
    keys: ['K', 'J'],
    help: 'move the waiting job one place earlier, or later',
    hint: (view) => canMove(view) && { keys: 'K/J', word: 'move', rank: RANK.pause },
    run: (view, key) => moveJob(view, key === 'K' ? 'earlier' : 'later'),
  },
  {
    group,
    keys: ['F'],
    help: 'make the waiting job the first in the queue',
    hint: (view) => canMove(view) && { keys: 'F', word: 'first', rank: RANK.pause },
    run: (view) => moveJob(view, 'first'),
  },
];

function showsTable(view: View): boolean {
  const { focus, helpRow, detailRow } = view.ui;
  return focus === 'queue' && helpRow === null && detailRow === null && jobPage(view) !== undefined;
}

function canMove(view: View): boolean {
  return view.ui.helpRow === null && !moveJob(view, 'first').refusal;
}
