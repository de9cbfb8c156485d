import { compareGpuIds, gpuIdOf } from '../../engine/protocol/gpu-id.js';
import type { GpuProcess } from '../../engine/protocol/gpus.js';
import type { ProcessDetail } from '../../engine/protocol/processes.js';
import { shellWords } from '../../engine/util/text.js';
import { ROLE_NAMES } from '../text/gpu-words.js';
import { patternOf } from '../text/typing.js';
import { type MachineView, nodeOf, type Owner, ownersOf } from './machine.js';

/** One process on one GPU. */
export interface ProcessRow extends GpuProcess {
  gpu_id: number;
  /** Its node, if `top` watches several machines. The PID means nothing on any other. */
  host?: string;
  /** It is missing if the process cannot be identified from here. */
  detail: ProcessDetail | undefined;
  /** The session that it belongs to. */
  owner: Owner | undefined;
}

/** What each order sorts by. Sizes run from the largest down, and unknown values come last. */
const SORT_VALUES = {
  GPU: gpuIdOf,
  'GPU memory': (row: ProcessRow) => descending(row.memory_used_mb),
  CPU: (row: ProcessRow) => descending(row.detail?.cpu_percent),
  RAM: (row: ProcessRow) => descending(row.detail?.memory_rss_mb),
  // Each node counts ticks from its own boot.
  age: ({ host, detail }: ProcessRow) =>
    host === undefined ? (detail?.start_ticks ?? null) : descending(detail?.age_s),
  user: (row: ProcessRow) => row.user,
  PID: (row: ProcessRow) => row.pid,
} satisfies Record<string, (row: ProcessRow) => number | string | null>;

export const SORT_NAMES = Object.keys(SORT_VALUES) as ProcessOrder['by'][];

export interface ProcessOrder {
  by: keyof typeof SORT_VALUES;
  reversed: boolean;
}

interface ProcessChoice {
  order: ProcessOrder;
  filter: string;
  onlyOwn: boolean;
}

/** Returns the GPU processes that pass the filter, in order. Ties go by GPU memory. */
export function processRows(machine: MachineView, { order, filter, onlyOwn }: ProcessChoice): ProcessRow[] {
  const owners = new Map(
    [...new Set(machine.gpus.map(({ host }) => host))].map((host) => [host, ownersOf(machine, host)]),
  );
  const pattern = patternOf(filter);
  return machine.gpus
    .flatMap(({ gpu_id, host, processes }) =>
      (processes ?? []).map((each) => ({
        ...each,
        gpu_id,
        host,
        detail: (nodeOf(machine, host) ?? machine).processes.get(each.pid),
        owner: owners.get(host)?.get(each.pid),
      })),
    )
    .filter((row) => !onlyOwn || row.detail?.own)
    .filter(
      (row) =>
        filter === '' ||
        pattern.test(
          `${row.host === undefined ? '' : `${row.host} `}${row.pid} ${row.user ?? ''} ${ownerName(row)} ${commandOf(row) ?? ''}`,
        ),
    )
    .sort((a, b) => compare(a, b, order) || compare(a, b, { by: 'GPU memory', reversed: false }) || a.pid - b.pid);
}

/** Returns the whole command line if it is known, or else the program's name. */
export function commandOf({ detail, command }: ProcessRow): string | null {
  return detail && detail.arguments.length > 0 ? shellWords(detail.arguments) : command;
}

/** Returns "5388", or "5388 on gpu7". */
export function pidOn({ pid, host }: Pick<ProcessRow, 'pid' | 'host'>): string {
  return host === undefined ? String(pid) : `${pid} on ${host}`;
}

export function ownerName({ owner, role, detail }: ProcessRow): string {
  if (owner !== undefined) return owner.worker === null ? owner.session : `${owner.session} ${owner.worker}`;
  if (role !== undefined) return ROLE_NAMES[role];
  if (detail === undefined) return 'unknown';
  return detail.own ? 'yours' : "someone else's";
}

function compare(a: ProcessRow, b: ProcessRow, { by, reversed }: ProcessOrder): number {
  if (by === 'GPU') return compareGpuIds(gpuIdOf(a), gpuIdOf(b)) * (reversed ? -1 : 1);
  const [first, second] = [SORT_VALUES[by](a), SORT_VALUES[by](b)];
  if (first === null || second === null) return Number(first === null) - Number(second === null);
  return (Number(first > second) - Number(first < second)) * (reversed ? -1 : 1);
}

function descending(value: number | null | undefined): number | null {
  return value === null || value === undefined ? null : -value;
}
