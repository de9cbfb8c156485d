import type { ReactElement } from 'react';
import { endedCount, hasEnded, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { formatCompact, formatPercent } from '../../../engine/util/format.js';
import { hasCurve } from '../../state/stages.js';
import { type LoadedView, runsJobs } from '../../state/view.js';
import { describeStage } from '../../text/session-words.js';
import { isNarrow } from '../../text/size.js';
import { Bar } from '../common/bar.js';
import { type Column, Table } from '../common/table.js';

const [MIN_BAR_COLUMNS, MAX_BAR_COLUMNS] = [6, 76];
/** The shortest bar, the percentage and a count of failures take this width, with their gaps. */
const BESIDE_STAGE_COLUMNS = 24;

/** The progress bar with its counts. It is a table of one row, so the bar takes the width that the counts leave. */
export function Progress({ view, columns }: { view: LoadedView; columns: number }): ReactElement {
  const { snapshot } = view;
  const warmup = hasEnded(snapshot.state) ? null : snapshot.warmup;
  const value = warmup ? warmup.progress : (snapshot.progress ?? 0);
  const bar: Column<Snapshot> = {
    title: 'bar',
    width: MIN_BAR_COLUMNS,
    maxWidth: MAX_BAR_COLUMNS,
    draw: (_, width) => <Bar value={value} width={width} as={warmup ? 'dim' : 'accent'} />,
  };
  const words = hasEnded(snapshot.state) || (runsJobs(view) && !hasCurve(view)) ? null : describeStage(snapshot);
  // In a narrow header the stage keeps its number, and loses the steps to go.
  const tight = words !== null && words.length + BESIDE_STAGE_COLUMNS > columns;
  const stage: Column<Snapshot> = {
    title: 'stage',
    width: 1,
    rank: 2,
    text: () => (tight ? describeStage({ ...snapshot, step: null }) : words),
  };
  const parts = warmup
    ? [bar, { ...outOf(warmup.issued, warmup.planned, 'sent'), label: 'warm-up ' }]
    : [stage, bar, ...(runsJobs(view) ? jobCountColumns(snapshot, columns) : countColumns(snapshot))];
  return <Table columns={parts} items={[snapshot]} width={columns} gap={tight ? 1 : 2} />;
}

function countColumns({ samples, progress }: Snapshot): Column<Snapshot>[] {
  const percent = formatPercent(progress === null ? null : Math.floor(progress * 100));
  return [
    { title: 'percent', width: 4, align: 'right', text: () => percent },
    { ...outOf(endedCount(samples), samples.planned, 'ended'), rank: 5 },
    ...troubleColumns(samples),
  ];
}

/** A narrow header has the running and the waiting jobs in a row of their own. */
function jobCountColumns({ samples, state }: Snapshot, columns: number): Column<Snapshot>[] {
  const { planned, completed, in_flight, queued } = samples;
  const count = (value: number, word: string, rank: number): Column<Snapshot> => ({
    ...outOf(value, null, word),
    width: 1,
    rank,
  });
  const unended = hasEnded(state)
    ? queued > 0
      ? [count(queued, 'not run', 2)]
      : []
    : [count(in_flight, 'running', 4), count(queued, 'waiting', 2)];
  return [outOf(completed, planned, 'done'), ...troubleColumns(samples), ...(isNarrow({ columns }) ? [] : unended)];
}

function troubleColumns({ failed, cancelled }: Snapshot['samples']): Column<Snapshot>[] {
  return [
    {
      title: 'failed',
      width: 1,
      rank: failed > 0 ? 1 : 4,
      unit: ' failed',
      text: () => formatCompact(failed),
      style: () => (failed > 0 ? 'bad' : 'dim'),
    },
    {
      title: 'cancelled',
      width: 1,
      rank: 3,
      unit: ' cancelled',
      text: () => (cancelled > 0 ? formatCompact(cancelled) : ''),
      style: () => 'dim',
    },
  ];
}

function outOf(count: number, all: number | null, word: string): Column<Snapshot> {
  const total = all === null ? '' : `/${formatCompact(all)}`;
  const width = all === null ? 6 : formatCompact(all).length;
  return { title: word, width, align: 'right', text: () => formatCompact(count), unit: `${total} ${word}` };
}
