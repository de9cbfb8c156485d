import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { hasEnded, type SampleCounts } from '../../engine/protocol/snapshot.js';
import { formatCompact } from '../../engine/util/format.js';
import { isHeld, lengthOf, listingOf, listNeeds, SAMPLE_LISTS, stepSample } from '../state/sample-list.js';
import type { LoadedView, Size } from '../state/view.js';
import { dim, fit, type Line, styled } from '../widgets/line.js';
import type { Pane } from './pane.js';
import { FIGURES_WIDTH, figureRows, figures, summary } from './queue-figures.js';
import { sampleDetail } from './sample-detail.js';
import { oldestInFlight, sampleTable, shownOf, tabs } from './sample-rows.js';

const FLIGHT_WIDTH = 32;
/** The tabs, the heading and a few samples. */
const LEAST_LIST_ROWS = 7;

export const queuePane: Pane = {
  want(view) {
    const { snapshot, ui, options } = view;
    const { target, workers, samples } = snapshot;
    const fair = figureRows(view);
    if (!CAPABILITIES[target].processPerSample)
      return { fair, next: fair + 1 + LEAST_LIST_ROWS, all: Number.POSITIVE_INFINITY };
    // A worker runs one job at a time. The selected one stays after it has left the list.
    const length = ui.list === 'in-flight' ? workers.length : (lengthOf(ui.list, samples) ?? samples.completed);
    const alone = ui.zoomed || options.pane !== null;
    const all = alone ? Number.POSITIVE_INFINITY : Math.max(5, 3 + length + Number(ui.sample !== null));
    return { fair: Math.min(all, 7), all };
  },

  needs(view, size) {
    const rows = listRows(view, size);
    return rows > 0 ? listNeeds(view, rows) : [];
  },

  draw(view, { columns, rows }) {
    const { samples, oldest, state } = view.snapshot;
    const below = listRows(view, { columns, rows });
    if (below === 0) {
      const beside =
        columns >= FIGURES_WIDTH + FLIGHT_WIDTH + 12 && !hasEnded(state) ? oldestInFlight(oldest, rows) : [];
      const width = beside.length > 0 ? columns - FLIGHT_WIDTH - 2 : columns;
      const left = figures(view, width, rows);
      const lines = Array.from({ length: rows }, (_, row) =>
        beside[row] ? [...fit(left[row] ?? [], width + 2), ...beside[row]] : (left[row] ?? []),
      );
      return { title: 'Queue', notes: countNotes(samples, hasEnded(state), columns), lines };
    }
    const above = rows - below;
    const top = above > 1 ? [...figures(view, columns, above - 1), []] : [summary(view, columns)].slice(0, above);
    const listing = listingOf(view);
    const tabRow = below > 1 ? [tabs(view, columns)] : [];
    const place = (listing.page?.query.offset ?? 0) + listing.at + 1;
    const notes = [
      ...(isHeld(view) && !hasEnded(state) ? [[styled('accent', 'held still')]] : []),
      ...(listing.at < 0
        ? []
        : [[dim(listing.pinned ? `#${view.ui.sample?.row.id} has moved on` : `row ${formatCompact(place)}`)]]),
    ];
    const room = below - tabRow.length;
    const lines = [...top, ...tabRow, ...sampleTable(view, listing, columns, room)];
    return { title: 'Queue', notes, lines, shown: shownOf(view, listing, room) };
  },

  move(view, size, step) {
    const rows = listRows(view, size);
    const page = Math.max(1, rows - 2);
    return stepSample(view, rows, Number.isFinite(step) ? Math.sign(step) * Math.min(Math.abs(step), page) : step);
  },

  sideways({ ui }, _, direction) {
    const list = SAMPLE_LISTS.at((SAMPLE_LISTS.indexOf(ui.list) + direction) % SAMPLE_LISTS.length) ?? ui.list;
    return { ui: { list, sample: null } };
  },

  detail: sampleDetail,
};

/** The rows that go to the list. Of a server's samples, it shows only with the focus or with room to spare. */
function listRows(view: LoadedView, { rows }: Size): number {
  if (CAPABILITIES[view.snapshot.target].processPerSample)
    return rows > 2 || view.ui.focus === 'queue' ? rows - Number(rows > 2) : 0;
  const beneath = rows - figureRows(view) - 1;
  if (beneath >= LEAST_LIST_ROWS) return beneath;
  return view.ui.focus === 'queue' ? rows - Number(rows > 4) : 0;
}

function countNotes(samples: SampleCounts, ended: boolean, columns: number): Line[] {
  const failed =
    samples.failed > 0 ? [styled('bad', `${formatCompact(samples.failed)} failed`)] : ['0', dim(' failed')];
  const done = [formatCompact(samples.completed).padStart(ended ? 0 : 6), dim(' done')];
  const cancelled = samples.cancelled > 0 ? [[formatCompact(samples.cancelled), dim(' cancelled')]] : [];
  const queued = [formatCompact(samples.queued), dim(ended ? ' never started' : ' queued')];
  if (ended) return [done, failed, ...cancelled, ...(samples.queued > 0 ? [queued] : [])];
  if (columns < 60) return [queued, done];
  return [queued, [formatCompact(samples.in_flight).padStart(3), dim(' in flight')], done, failed, ...cancelled];
}
