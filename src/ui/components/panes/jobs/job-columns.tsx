import type { ReactElement } from 'react';
import { anyOnNode } from '../../../../engine/protocol/gpu-places.js';
import type { JobPage } from '../../../../engine/protocol/inspect.js';
import type { Job } from '../../../../engine/protocol/jobs.js';
import { hasEnded } from '../../../../engine/protocol/snapshot.js';
import { formatGib, formatPercent, UNKNOWN } from '../../../../engine/util/format.js';
import { own } from '../../../../engine/util/values.js';
import type { LoadedView } from '../../../state/view.js';
import { cellsOf, padCells, printable, sliceCells } from '../../../text/cells.js';
import { jobMetric, jobState, jobTime } from '../../../text/job-words.js';
import { clamp, idList } from '../../../text/numbers.js';
import { isNarrow } from '../../../text/size.js';
import { Sparkline } from '../../common/sparkline.js';
import type { Column } from '../../common/table.js';
import { Styled } from '../../common/text.js';

export const SPARKLINE_POINTS = 8;
const TITLE_LENGTH = 16;
const VALUE_LENGTH = 400;
const DIVERGED = 1e21;
/** A longer param is cut to this width before any other column is left out. */
const PARAM_COLUMNS = 12;
/** If the jobs have only one param, it is cut to this width instead. */
const ONLY_PARAM_COLUMNS = 22;
/** The params leave this much for a job's id, its state and what it waits for. */
const BESIDE_PARAM_COLUMNS = 50;

/**
 * The order in which a narrow table keeps its columns. Each further param or metric ranks one `step` later, and the
 * sorted column is always kept.
 */
const RANK = {
  firstMetric: 1,
  metric: 3,
  param: 2,
  time: 4.5,
  progress: 4.2,
  gpus: 6.5,
  sparkline: 7.5,
  memory: 8.5,
  step: 2,
  error: 1000,
};

type JobColumn = Column<Job>;

/** The widths come from the whole page, so that they hold while the table scrolls. */
export function jobColumns(view: LoadedView, page: JobPage, width: number): (JobColumn | false)[] {
  const { snapshot, answers, ui } = view;
  const { jobs, params, metrics } = page;
  const ended = hasEnded(snapshot.state);
  const sort = answers.jobs?.query.sort;
  // A name with several meanings is that of a metric, or else of a param.
  const sortedAmong = [metrics, params].find((names) => sort && names.includes(sort.name));
  const sortable = (name: string, column: JobColumn, among?: string[]): JobColumn =>
    name === sort?.name && among === sortedAmong
      ? { ...column, title: `${column.title}${sort.descending ? '↓' : '↑'}`, rank: column.rank && 0.5 }
      : column;
  const figure = (title: string, rank: number, least: number, text: (job: Job) => string | null): JobColumn => ({
    title,
    rank,
    align: 'right',
    width: widest(jobs, (job) => text(job) ?? '', least),
    text: (job) => text(job) ?? UNKNOWN,
  });
  const hasProgress = !ended && snapshot.oldest.some(({ progress_percent = null }) => progress_percent !== null);
  const narrow = isNarrow({ columns: width });
  return [
    sortable('id', {
      ...figure('job', 0, 3, ({ id }) => String(id)),
      style: ({ id }) => (id === ui.job?.id ? 'accent' : null),
    }),
    sortable('state', {
      title: 'state',
      width: widest(jobs, (job) => printable(jobState(job, ended).text), narrow ? 7 : 8),
      text: (job) => printable(jobState(job, ended).text),
      style: (job) => jobState(job, ended).style,
    }),
    ...params.map((name, index) => sortable(name, paramColumn(page, name, index, width), params)),
    anyOnNode(snapshot.workers) &&
      figure('node', RANK.gpus, 4, ({ host }) => (host === undefined ? null : printable(host, 20))),
    (snapshot.workers.some(({ gpus }) => gpus.length > 0) || jobs.some(({ gpus }) => gpus.length > 0)) &&
      figure('GPU', RANK.gpus, 3, ({ gpus }) => idList(gpus) || null),
    sortable('duration', figure('time', RANK.time, 5, jobTime)),
    hasProgress &&
      figure(narrow ? '%' : 'progress', RANK.progress, 4, ({ progress_percent: percent }) =>
        percent === null ? ' ' : formatPercent(percent),
      ),
    ...metrics.flatMap((name, index) => [
      sortable(
        name,
        figure(
          printable(name, TITLE_LENGTH),
          index === 0 ? RANK.firstMetric : RANK.metric + index * RANK.step,
          6,
          (job) => metricText(job, name),
        ),
        metrics,
      ),
      !narrow && sparklineColumn(view, name, name === sort?.name ? 0 : index),
    ]),
    (sort?.name === 'memory' || jobs.some(({ peak_gpu_memory_mb }) => peak_gpu_memory_mb !== null)) &&
      sortable(
        'memory',
        figure('peak GiB', RANK.memory, 4, (job) => formatGib(job.peak_gpu_memory_mb)),
      ),
    {
      title: 'error',
      width: 20,
      maxWidth: Infinity,
      rank: RANK.error,
      text: ({ state, error }) => (state === 'failed' ? printable(error?.message ?? '', width) : ''),
      style: () => 'dim',
    },
  ];
}

/** The digits of a value that has diverged say nothing, and would push other columns out. */
function metricText(job: Job, name: string): string | null {
  const value = own(job.metrics, name) ?? 0;
  return Math.abs(value) >= DIVERGED ? value.toExponential(0) : jobMetric(job, name);
}

function paramColumn({ jobs, params }: JobPage, name: string, index: number, tableWidth: number): JobColumn {
  const textOf = (job: Job): string => printable(own(job.params, name) ?? '', VALUE_LENGTH);
  const longest = widest(jobs, textOf, 1);
  const sharedLength = sharedStartLength(jobs.map(textOf));
  const narrow = isNarrow({ columns: tableWidth });
  const least = Math.min(longest, params.length > 1 || narrow ? PARAM_COLUMNS : ONLY_PARAM_COLUMNS);
  const room = narrow ? tableWidth : (tableWidth - BESIDE_PARAM_COLUMNS) / params.length;
  return {
    title: printable(name, TITLE_LENGTH),
    width: least,
    maxWidth: clamp(Math.floor(room), least, longest),
    rank: RANK.param + index * RANK.step,
    besideRemark: true,
    draw: (job, width) => <Styled>{padCells(shortened(textOf(job), width, sharedLength), width)}</Styled>,
  };
}

/** Returns the length of the whole words or folders with which all the texts begin. */
function sharedStartLength([first = '', ...others]: string[]): number {
  const starts = [...first.matchAll(/[ /]/g)].map(({ index }) => first.slice(0, index + 1));
  return others.length === 0
    ? 0
    : (starts.findLast((start) => others.every((text) => text.startsWith(start)))?.length ?? 0);
}

/** A long command or path loses its middle. If that would hide how it differs from the others, their shared start goes first. */
function shortened(text: string, width: number, sharedLength: number): string {
  const cells = cellsOf(text);
  if (cells <= width) return text;
  const head = width < 2 * PARAM_COLUMNS ? 0 : Math.floor(width / 4);
  const tail = width - head - 1;
  const own = text.slice(sharedLength);
  if (sharedLength > 0 && cellsOf(own) > tail) return `…${shortened(own, width - 1, 0)}`;
  return `${sliceCells(text, 0, head)}…${sliceCells(text, cells - tail, tail)}`;
}

/** Each job's sparkline covers its whole run, from its lowest value to its highest. */
function sparklineColumn({ answers }: LoadedView, name: string, index: number): JobColumn {
  const draw = ({ id, state }: Job, width: number): ReactElement => {
    const curves = answers.sparklines?.answer?.find((each) => each.id === id);
    const seen = curves?.metrics.find((each) => each.name === name)?.points.map(([, value]) => value) ?? [];
    const lowest = Math.min(...seen);
    const values = seen.length < 2 ? [] : seen.map((value) => value / 2 - lowest / 2);
    const padded = Array.from({ length: width }, (_, place) => values[place] ?? null);
    return (
      <Sparkline
        values={padded}
        width={width}
        top={Math.max(0, ...values)}
        as={state === 'running' ? 'accent' : 'dim'}
      />
    );
  };
  return { title: '', width: SPARKLINE_POINTS, rank: RANK.sparkline + 2 * index * RANK.step, draw };
}

function widest(jobs: Job[], text: (job: Job) => string, least: number): number {
  return Math.max(least, ...jobs.map((job) => cellsOf(text(job))));
}
