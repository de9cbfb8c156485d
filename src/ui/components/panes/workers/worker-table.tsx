import type { ReactElement } from 'react';
import { CAPABILITIES } from '../../../../engine/protocol/capabilities.js';
import { gpuIdOf, gpuIndexesOn } from '../../../../engine/protocol/gpu-id.js';
import { anyOnNode } from '../../../../engine/protocol/gpu-places.js';
import type { HostStatus } from '../../../../engine/protocol/hosts.js';
import {
  hasEnded,
  type Snapshot,
  usesWorker,
  type WorkerState,
  type WorkerView,
} from '../../../../engine/protocol/snapshot.js';
import { formatClock, formatCompact, formatGib, formatPercent, pluralize } from '../../../../engine/util/format.js';
import { printable } from '../../../text/cells.js';
import { otherUsers } from '../../../text/gpu-words.js';
import { NODE_STYLES, workerNode } from '../../../text/node-words.js';
import { idList } from '../../../text/numbers.js';
import { type Shown, sliceShown } from '../../../text/scroll.js';
import type { Glyph } from '../../common/plot.js';
import { type Column, numberColumn, Table } from '../../common/table.js';
import { Styled } from '../../common/text.js';

/** The glyphs tell the states apart without colour too. */
export const WORKER_STATES: Record<WorkerState, Glyph> = {
  starting: { style: 'accent', glyph: '+' },
  idle: { style: null, glyph: '·' },
  busy: { style: 'good', glyph: '■' },
  held: { style: 'warning', glyph: 'h' },
  paused: { style: 'warning', glyph: 'p' },
  stopping: { style: 'warning', glyph: 's' },
  down: { style: 'bad', glyph: '!' },
};
/** From this width on, why a worker went down has room after its counts. */
const WIDE_COLUMNS = 140;
const NAMED_JOBS = 3;

type WorkerColumn = Column<WorkerView>;

interface WorkerTableProps {
  snapshot: Snapshot;
  shown: Shown;
  width: number;
  /** The index of the worker that has the cursor, or -1. */
  cursor: number;
}

export function WorkerTable({ snapshot, shown, width, cursor }: WorkerTableProps): ReactElement {
  const ended = hasEnded(snapshot.state);
  const wide = width >= WIDE_COLUMNS;
  const isAbsent = ({ state }: WorkerView): boolean => !ended && (state === 'down' || state === 'starting');
  const jobs = CAPABILITIES[snapshot.target].processPerSample;
  const columns: (WorkerColumn | false)[] = [
    { title: 'worker', width: 2, text: ({ id }) => id },
    anyOnNode(snapshot.workers) && nodeColumn(snapshot),
    ended
      ? { title: 'state', width: 5, text: () => 'ended', style: () => 'dim' }
      : { title: 'state', width: 8, text: ({ state }) => state, style: ({ state }) => WORKER_STATES[state].style },
    { title: 'address', width: 0, rank: 6, text: ({ remote, url }) => (remote ? addressOf(url) : '') },
    { ...numberColumn('PID', 8, ({ pid }) => pid, String), width: 6, style: () => 'dim' },
    !jobs && { ...numberColumn('uptime', 9, ({ uptime_s }) => uptime_s, formatClock), width: 5 },
    {
      title: 'GPUs',
      width: 1,
      rank: jobs ? 2 : 6,
      label: 'GPU ',
      text: ({ host, gpus }) => idList(gpuIndexesOn(host, gpus)),
    },
    ...(ended ? [] : jobs ? [jobColumn(snapshot)] : LOAD_COLUMNS),
    { ...count('done', 5, ({ completed }) => completed), width: jobs ? 3 : 6 },
    {
      ...count('failed', 2, ({ failed }) => failed),
      width: 1,
      text: ({ failed }) => (failed > 0 ? formatCompact(failed) : ''),
      style: () => 'bad',
    },
    {
      title: 'restarts',
      width: 0,
      rank: 7,
      text: ({ restarts }) => (restarts > 0 ? pluralize(restarts, 'restart') : ''),
      style: () => 'dim',
    },
    ...USE_COLUMNS,
    wide && {
      title: 'cause',
      width: 30,
      maxWidth: Infinity,
      rank: 7,
      text: causeOf,
      style: (worker) => (isAbsent(worker) ? 'warning' : 'dim'),
    },
  ];
  return (
    <Table
      columns={columns}
      items={sliceShown(snapshot.workers, shown)}
      width={width}
      cursor={cursor - shown.first}
      remark={(worker) =>
        !wide && isAbsent(worker) && worker.note ? <Styled as="warning">{causeOf(worker)}</Styled> : null
      }
    />
  );
}

/** benchtop's own count of the requests in flight stands beside the server's counts. */
const LOAD_COLUMNS: WorkerColumn[] = [
  count('in flight', 1, ({ in_flight }) => in_flight),
  count('waiting', 4, ({ server }) => server?.waiting ?? null),
  count('running', 10, ({ server }) => server?.running ?? null),
  { ...numberColumn('KV', 3, ({ server }) => server?.kv_cache_percent ?? null, formatPercent), unit: ' KV' },
];

const USE_COLUMNS: WorkerColumn[] = [
  { ...numberColumn('CPU', 11, ({ cpu_percent }) => cpu_percent, formatPercent), unit: ' CPU' },
  { ...numberColumn('RAM', 12, ({ memory_rss_mb }) => memory_rss_mb, formatGib), unit: ' GiB RAM' },
  { ...numberColumn('GPU memory', 13, ({ gpu_memory_mb }) => gpu_memory_mb, formatGib), unit: ' GiB on GPU' },
];

/** A worker's node takes the colour of its trouble, which the header names. */
function nodeColumn({ hosts = [] }: Snapshot): WorkerColumn {
  const stateOf = (worker: WorkerView): HostStatus['state'] =>
    hosts.find(({ host, state }) => state !== 'up' && (worker.hosts ?? [worker.host]).includes(host))?.state ?? 'up';
  return { title: 'node', width: 2, text: workerNode, style: (worker) => NODE_STYLES[stateOf(worker)] };
}

function count(word: string, rank: number, read: (worker: WorkerView) => number | null): WorkerColumn {
  return { ...numberColumn(word, rank, read, formatCompact), width: 3, unit: ` ${word}` };
}

/** Names the jobs that use a worker's GPUs, which may be another worker's jobs. Without any, it says if others do. */
function jobColumn({ oldest, gpus }: Snapshot): WorkerColumn {
  const text = ({ id, in_flight, gpus: own }: WorkerView): string => {
    const ids = oldest.filter((job) => usesWorker(job, id)).map((job) => job.id);
    const count = Math.max(in_flight, ids.length);
    if (count > 0)
      return count === ids.length && count <= NAMED_JOBS
        ? `job${count > 1 ? 's' : ''} ${ids.join(',')}`
        : pluralize(count, 'job');
    const others = otherUsers(gpus.filter((gpu) => own.includes(gpuIdOf(gpu))));
    return others === '' ? ' ' : 'used by others';
  };
  return { title: 'job', width: 7, rank: 1, text };
}

function addressOf(url: string | null): string {
  return printable((url ?? 'remote').replace(/^https?:\/\//, ''), 28);
}

function causeOf({ note, restarts, state }: WorkerView): string {
  if (!note) return '';
  return `${restarts > 0 && state !== 'down' ? `restart ${restarts}: ` : ''}${printable(note)}`;
}
