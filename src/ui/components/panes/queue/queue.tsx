import { Box } from 'ink';
import type { ReactElement } from 'react';
import { hasEnded, type Snapshot } from '../../../../engine/protocol/snapshot.js';
import { formatCompact } from '../../../../engine/util/format.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { isFrozen, listingOf, listQueries, SAMPLE_LISTS, stepSample } from '../../../state/sample-list.js';
import { hasCurve } from '../../../state/stages.js';
import type { LoadedView } from '../../../state/view.js';
import { describeWaiting } from '../../../text/session-words.js';
import type { Size } from '../../../text/size.js';
import { Stack } from '../../common/boxes.js';
import { PaneFrame } from '../../common/pane-frame.js';
import { countStat } from '../../common/stats.js';
import type { StatList } from '../../common/text.js';
import { FIGURES_COLUMNS, Figures, figureRows, filledRows, summaryRows } from './figures.js';
import { OLDEST_COLUMNS, OldestInFlight } from './oldest-in-flight.js';
import { sampleDetail } from './sample-detail.js';
import { SampleTable, shownOf, Tabs } from './sample-table.js';

/** The tabs, the heading and a few samples. */
const MIN_LIST_ROWS = 7;
const MIN_HISTORY_COLUMNS = 14;

export const queuePane: Pane = {
  Component: QueuePane,
  detail: sampleDetail,
  sidewaysHint: 'list',

  height(view, columns) {
    const min = summaryRows(view, columns);
    const focusedRows = view.ui.focus === 'queue' ? Math.floor(view.size.rows / 2) : 0;
    // The table of stages repeats the percentiles, so they give way to it.
    const preferred = focusedRows || (hasCurve(view) ? min : figureRows(view));
    const fills = (rows: number): number =>
      listRows(view, { columns, rows }) > 0 ? rows : filledRows(view, { columns, rows });
    return { min, preferred, max: Infinity, fills };
  },

  queries(view, size) {
    const rows = listRows(view, size);
    return rows > 0 ? listQueries(view, rows) : [];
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
};

function QueuePane({ view, box }: PaneProps): ReactElement {
  const rows = listRows(view, box);
  return rows > 0 ? <ListedQueue view={view} box={box} rows={rows} /> : <SummedQueue view={view} box={box} />;
}

function SummedQueue({ view, box }: PaneProps): ReactElement {
  const { snapshot } = view;
  const hasRoom = box.rows >= figureRows(view) && box.columns >= FIGURES_COLUMNS + MIN_HISTORY_COLUMNS + OLDEST_COLUMNS;
  const withOldest = hasRoom && !hasEnded(snapshot.state);
  return (
    <PaneFrame box={box} title="Queue" notes={countNotes(snapshot)}>
      <Box>
        <Figures view={view} rows={box.rows} columns={box.columns - (withOldest ? OLDEST_COLUMNS : 0)} />
        {withOldest && <OldestInFlight oldest={snapshot.oldest} rows={box.rows} />}
      </Box>
    </PaneFrame>
  );
}

function ListedQueue({ view, box, rows }: PaneProps & { rows: number }): ReactElement {
  const { snapshot, ui } = view;
  const listing = listingOf(view);
  const tableRows = rows - Number(rows > 1);
  const place = (listing.page?.query.offset ?? 0) + listing.at + 1;
  const notes: StatList = [
    isFrozen(view) && !hasEnded(snapshot.state) && { as: 'accent', value: 'not updating' },
    listing.at >= 0 && {
      as: 'dim',
      value: listing.pinned ? `#${ui.sample?.row.id} has left this list` : `row ${formatCompact(place)}`,
    },
    waitingNote(snapshot),
  ];
  return (
    <PaneFrame box={box} title="Queue" notes={notes} shown={shownOf(view, listing, tableRows)}>
      <Stack height={box.rows - rows}>
        {box.rows > rows && <Figures view={view} rows={box.rows - rows} columns={box.columns} />}
      </Stack>
      {rows > 1 && <Tabs view={view} columns={box.columns} />}
      <SampleTable view={view} listing={listing} columns={box.columns} rows={tableRows} />
    </PaneFrame>
  );
}

/** Returns the rows that go to the list. Requests are listed only with the focus or with room to spare. */
function listRows(view: LoadedView, { columns, rows }: Size): number {
  const beneathFigures = rows - figureRows(view) - 1;
  if (beneathFigures >= MIN_LIST_ROWS) return beneathFigures;
  if (view.ui.focus !== 'queue') return 0;
  const beneathSummary = rows - summaryRows(view, columns);
  // A short list takes the summary's rows, unless the SLO's timings are there.
  return beneathSummary >= (view.snapshot.slo === null ? MIN_LIST_ROWS - 2 : 2) ? beneathSummary : rows;
}

function countNotes(snapshot: Snapshot): StatList {
  const { queued, in_flight, completed, failed, cancelled } = snapshot.samples;
  const endings: StatList = [
    { ...countStat(failed, 'failed'), as: failed > 0 ? 'bad' : null },
    cancelled > 0 && countStat(cancelled, 'cancelled'),
  ];
  if (hasEnded(snapshot.state))
    return [countStat(completed, 'done'), ...endings, queued > 0 && countStat(queued, 'never started')];
  const waiting = waitingNote(snapshot);
  // "0 queued" would suggest that nothing waits anywhere.
  return [
    waiting,
    (queued > 0 || !waiting) && countStat(queued, 'queued'),
    snapshot.thinking !== undefined && countStat(snapshot.thinking, 'thinking', 3),
    countStat(in_flight, 'in flight', 3),
    countStat(completed, 'done', 6),
    ...endings,
  ];
}

function waitingNote(snapshot: Snapshot): StatList[number] {
  const value = describeWaiting(snapshot);
  return value !== null && { value };
}
