import { hasEnded, type WorkerView } from '../../engine/protocol/snapshot.js';
import { oneLine } from '../../engine/util/text.js';
import { isSide } from '../layout/shape.js';
import type { StateChange } from '../state/store.js';
import type { LoadedView, View } from '../state/view.js';
import { metricPairs } from '../text/metrics.js';
import { clamp } from '../text/numbers.js';
import { hostWords } from '../widgets/host.js';
import { dim, joinFitting, type Line, styled } from '../widgets/line.js';
import { runs } from '../widgets/plot.js';
import { firstAround, type Pane } from './pane.js';
import { workerDetail } from './worker-detail.js';
import { WORKER_STATES, workerRows } from './worker-row.js';

const FAIR_ROWS = 4;
const GROUP = 8;

export const workersPane: Pane = {
  want({ snapshot: { workers }, size }) {
    const all = Math.max(1, workers.length) + Number(haveMetrics(workers));
    return { fair: Math.min(all, FAIR_ROWS + Number(isSide(size))), all };
  },

  draw(view, { columns, rows }) {
    const { snapshot, ui } = view;
    const { workers, host_use } = snapshot;
    if (workers.length === 0) return { title: 'Workers', notes: [], lines: [[dim('No workers yet.')]] };
    const live = !hasEnded(snapshot.state);
    // A crowd gets a glyph for each worker above the list, and the names of those in trouble beneath it.
    const strip = live && workers.length > Math.max(rows, GROUP) ? stripLines(view, columns) : [];
    const top = strip.length < rows - 1 ? strip : [];
    const troubled = live && workers.length > rows ? troubleLine(workers, columns) : null;
    const metrics = haveMetrics(workers) ? metricsLine(workers[ui.selected], columns) : null;
    const bottom = [troubled ?? metrics].filter((line) => line !== null).slice(0, Math.max(0, rows - top.length - 1));
    const count = Math.min(workers.length, rows - top.length - bottom.length);
    const first = firstAround(ui.selected, workers.length, count);
    const rowOf = workerRows(snapshot, columns);
    const lines = workers
      .slice(first, first + count)
      .map((worker, index) => rowOf(worker, first + index === ui.selected));
    const up = workers.filter(({ state }) => state !== 'down' && state !== 'starting').length;
    const anyDown = workers.some(({ state }) => state === 'down');
    const notes = [
      ...(live ? [[styled(anyDown ? 'warning' : null, `${up} of ${workers.length} up`)]] : []),
      ...(host_use && live ? [[dim('host '), ...hostWords(host_use)]] : []),
    ];
    return {
      title: 'Workers',
      notes,
      lines: [...top, ...lines, ...bottom],
      shown: { first, count, total: workers.length },
    };
  },

  move: (view, _, step) => stepWorker(view, step),
  sideways: (view, _, direction) => stepWorker(view, direction),
  detail: workerDetail,
};

export function stepWorker({ snapshot, ui }: View, step: number): StateChange {
  const count = snapshot?.workers.length ?? 0;
  if (count < 2) return { refusal: 'There is no other worker.' };
  return { ui: { selected: clamp(ui.selected + step, 0, count - 1) } };
}

function haveMetrics(workers: WorkerView[]): boolean {
  return workers.some(({ metrics }) => Object.keys(metrics).length > 0);
}

function metricsLine(worker: WorkerView | undefined, width: number): Line {
  const pairs = metricPairs(worker?.metrics ?? {});
  return joinFitting([[dim(`  ${worker?.id}:`)], ...(pairs.length > 0 ? pairs : [[dim('no metrics yet')]])], width);
}

/** The workers in groups of eight. */
function stripLines({ snapshot: { workers }, ui }: LoadedView, columns: number): Line[] {
  const groups = Math.max(1, Math.floor((columns - 1) / (GROUP + 1)));
  return Array.from({ length: Math.ceil(workers.length / (groups * GROUP)) }, (_, row) => [
    '  ',
    ...runs(groups * (GROUP + 1) - 1, (column) => {
      const index = (row * groups + Math.floor(column / (GROUP + 1))) * GROUP + (column % (GROUP + 1));
      const worker = column % (GROUP + 1) < GROUP ? workers[index] : undefined;
      if (worker === undefined) return null;
      const { glyph, style } = WORKER_STATES[worker.state];
      return { glyph, style: index === ui.selected && worker.state !== 'down' ? 'accent' : style };
    }),
  ]);
}

function troubleLine(workers: WorkerView[], columns: number): Line | null {
  const parts = (['down', 'paused', 'held', 'stopping', 'starting'] as const).flatMap((state): Line[] => {
    const ids = workers.filter((worker) => worker.state === state).map(({ id }) => oneLine(id));
    const who = ids.length > 3 ? String(ids.length) : ids.join(' ');
    return ids.length === 0 ? [] : [[styled(WORKER_STATES[state].style, `${who} ${state}`)]];
  });
  return parts.length === 0 ? null : ['  ', ...joinFitting(parts, columns - 2)];
}
