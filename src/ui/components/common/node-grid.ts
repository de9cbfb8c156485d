import type { GpuStatus } from '../../../engine/protocol/gpus.js';
import type { HostStatus } from '../../../engine/protocol/hosts.js';
import { cellsOf } from '../../text/cells.js';
import { clamp } from '../../text/numbers.js';
import { type Shown, shownAround } from '../../text/scroll.js';
import type { Size } from '../../text/size.js';

export const MAX_HOST_COLUMNS = 20;
/** The word "silent" must fit where the GPUs' cells are. */
export const MIN_CELLS_COLUMNS = 6;
/** The cursor, and the gap between a node's name and its cells. */
const SPACING_COLUMNS = 3;

export interface NodeGpus {
  host: string;
  status: HostStatus | undefined;
  gpus: GpuStatus[];
}

/** Where the rows of a list stand, in stacks side by side. */
export interface Stacks {
  across: number;
  down: number;
  /** The width of each stack. */
  columns: number;
  shown: Shown;
}

/** Groups GPUs by node. A node without GPUs is listed too, and one machine has no nodes. */
export function nodesOf(gpus: readonly GpuStatus[], hosts: readonly HostStatus[] = []): NodeGpus[] {
  const nodes = new Map<string, NodeGpus>();
  for (const gpu of gpus) {
    if (gpu.host === undefined) continue;
    const node = nodes.get(gpu.host) ?? { host: gpu.host, status: undefined, gpus: [] };
    node.gpus.push(gpu);
    nodes.set(gpu.host, node);
  }
  for (const status of hosts)
    nodes.set(status.host, { gpus: [], ...nodes.get(status.host), host: status.host, status });
  return [...nodes.values()];
}

/** Rows stand side by side when there are more of them than `rows`, in stacks of at least `minColumns`. */
export function stacksOf(count: number, selected: number, { columns, rows }: Size, minColumns: number): Stacks {
  const most = Math.max(1, Math.floor((columns + 1) / (minColumns + 1)));
  const across = Math.max(1, Math.min(most, Math.ceil(count / Math.max(1, rows))));
  const down = Math.min(rows, Math.ceil(count / across));
  return {
    across,
    down,
    columns: Math.floor((columns + 1) / across) - 1,
    shown: shownAround(selected, count, across * down),
  };
}

/** Returns the width of a row that has only a node's name and a cell for each GPU. */
export function minNodeColumns(nodes: readonly NodeGpus[]): number {
  const name = Math.min(MAX_HOST_COLUMNS, Math.max(...nodes.map(({ host }) => cellsOf(host))));
  return SPACING_COLUMNS + name + Math.max(MIN_CELLS_COLUMNS, ...nodes.map(({ gpus }) => gpus.length));
}

/** Returns the GPU at the same place `step` nodes further on. Beyond either end, it is the first or the last GPU. */
export function gpuNodesAway(nodes: readonly NodeGpus[], from: GpuStatus, step: number): GpuStatus | undefined {
  const rows = nodes.map(({ gpus }) => gpus).filter(({ length }) => length > 0);
  const at = rows.findIndex((gpus) => gpus.includes(from));
  const row = rows[at + step];
  if (row === undefined) return step < 0 ? rows[0]?.[0] : rows.at(-1)?.at(-1);
  return row[clamp(rows[at]?.indexOf(from) ?? 0, 0, row.length - 1)];
}
