import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { SampleList, SampleRow } from '../../../../engine/protocol/inspect.js';
import { hasEnded } from '../../../../engine/protocol/snapshot.js';
import { formatCompact, formatLatency } from '../../../../engine/util/format.js';
import { isFrozen, type Listing, lengthOf, SAMPLE_LISTS } from '../../../state/sample-list.js';
import { type LoadedView, sampleNoun } from '../../../state/view.js';
import { nameArrows } from '../../../text/ascii.js';
import { printable } from '../../../text/cells.js';
import { type Shown, shownAround, sliceShown } from '../../../text/scroll.js';
import { isNarrow, type Size } from '../../../text/size.js';
import type { Phrase } from '../../../text/style.js';
import { Awaiting } from '../../common/awaiting.js';
import { type Column, numberColumn, Table } from '../../common/table.js';
import { Paragraph, Stat, Styled } from '../../common/text.js';

export const STATUSES: Record<SampleRow['status'], Phrase> = {
  queued: { text: 'queued', style: 'dim' },
  dropped: { text: 'dropped', style: 'warning' },
  'in-flight': { text: 'in flight', style: 'accent' },
  completed: { text: 'done', style: 'good' },
  failed: { text: 'failed', style: 'bad' },
  cancelled: { text: 'cancelled', style: 'warning' },
};
const EMPTY: Record<SampleList, string> = {
  queued: 'is queued',
  'in-flight': 'is in flight',
  failed: 'has failed or been cancelled',
  slowest: 'has completed',
  ended: 'has ended',
};
/** The state of most rows of a list. */
const USUAL: Record<SampleList, SampleRow['status']> = {
  queued: 'queued',
  'in-flight': 'in-flight',
  failed: 'failed',
  slowest: 'completed',
  ended: 'completed',
};

/** The lists with their lengths. Where they do not all fit, only the one that is shown is named. */
export function Tabs({ view: { ui, snapshot, ascii }, columns }: { view: LoadedView; columns: number }): ReactElement {
  const tabs = SAMPLE_LISTS.map((list) => {
    const length = lengthOf(list, snapshot.samples);
    const name = list === 'failed' && snapshot.samples.cancelled > 0 ? 'failed or cancelled' : list.replace('-', ' ');
    const value = length === null ? ' ' : ` ${formatCompact(length).padEnd(list === 'failed' ? 1 : 3)} `;
    return { list, label: ` ${name}`, value };
  });
  const allFit = tabs.reduce((sum, { label, value }) => sum + label.length + value.length + 1, -1) <= columns;
  return (
    <Box columnGap={1}>
      {tabs
        .filter(({ list }) => allFit || list === ui.list)
        .map(({ list, label, value }) => (
          <Stat key={list} label={label} value={value} as={list === ui.list ? 'inverse' : null} />
        ))}
      {!allFit && <Styled as="dim">{nameArrows('←→', ascii)}</Styled>}
    </Box>
  );
}

/** A heading, if there is room, and the rows around the selected one. */
export function SampleTable({
  view,
  listing,
  columns,
  rows,
}: Size & { view: LoadedView; listing: Listing }): ReactElement {
  const { page, at } = listing;
  if (listing.rows.length === 0 && !page?.answer)
    return <Awaiting subject="the list" failure={page?.failure} columns={columns} />;
  if (listing.rows.length === 0)
    return (
      <Paragraph as="dim" columns={columns}>
        {whyEmpty(view)}
      </Paragraph>
    );
  const shown = windowOf(listing, rows);
  const items = sliceShown(listing.rows, shown);
  return (
    <Table
      columns={columnsOf(view, items, columns)}
      items={items}
      width={columns}
      gap={isNarrow({ columns }) ? 1 : 2}
      heading={rows > 2}
      cursor={at - shown.first}
    />
  );
}

/** Returns which part of the whole list the table shows. */
export function shownOf(view: LoadedView, listing: Listing, rows: number): Shown | undefined {
  const { page, at, pinned } = listing;
  if (!page?.answer) return undefined;
  const { first, count } = windowOf(listing, rows);
  const read = page.query.offset + page.answer.rows.length;
  // The total must agree with the count in the tabs, unless the list is held still.
  const length = lengthOf(view.ui.list, isFrozen(view) ? page.counts : view.snapshot.samples);
  return {
    first: page.query.offset + first,
    count: count - Number(pinned && at < first + count),
    // The counts are from another moment than the page.
    total: page.answer.more ? (length !== null && length > read ? length : null) : read,
  };
}

function windowOf(listing: Listing, rows: number): Shown {
  return shownAround(listing.at, listing.rows.length, rows - Number(rows > 2));
}

function columnsOf(view: LoadedView, items: SampleRow[], width: number): (Column<SampleRow> | false)[] {
  const { list } = view.ui;
  const live = list === 'in-flight';
  const errors = items.filter(({ error }) => error).length;
  const narrow = isNarrow({ columns: width });
  const namesEveryState = !narrow && (list === 'failed' || list === 'ended');
  return [
    { title: narrow ? '#' : sampleNoun(view), width: 4, align: 'right', text: ({ id }) => `#${id}` },
    {
      title: 'state',
      width: 4,
      rank: 1,
      text: ({ status }) => (namesEveryState || status !== USUAL[list] ? STATUSES[status].text : ''),
      style: ({ status }) => STATUSES[status].style,
    },
    { title: narrow ? 'on' : 'worker', width: 2, rank: 3, text: ({ worker }) => worker },
    { ...numberColumn(live ? 'age' : 'latency', 2, (row) => row.duration_ms, formatLatency), width: 7 },
    numberColumn(live ? 'chunks' : 'tokens', 5, (row) => row.tokens, formatCompact),
    {
      title: 'attempt',
      width: 1,
      rank: 4,
      align: 'right',
      text: ({ attempt }) => (attempt > 1 ? String(attempt) : ''),
      style: () => 'warning',
    },
    {
      title: errors === 0 ? 'input' : errors === items.length || narrow ? 'error' : 'input or error',
      // In a narrow list, an error takes the place of the figures.
      width: errors > 0 ? 20 : 8,
      maxWidth: Infinity,
      text: ({ error, preview }) => printable(error ? `${error.kind}: ${error.message}` : preview, width),
      style: ({ id }) => (id === view.ui.sample?.row.id ? null : 'dim'),
    },
  ];
}

function whyEmpty(view: LoadedView): string {
  const { state, samples, warmup, session } = view.snapshot;
  const { list } = view.ui;
  if (list === 'queued' && hasEnded(state) && samples.queued > 0)
    return `${formatCompact(samples.queued)} never started. To run them: benchtop continue ${session}`;
  return list === 'in-flight' && warmup
    ? `Warm-up ${sampleNoun(view)}s are not listed.`
    : `No ${sampleNoun(view)} ${EMPTY[list]}.`;
}
