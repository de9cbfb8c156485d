import { Box } from 'ink';
import type { ReactElement } from 'react';
import { type GpuId, gpuIdOf } from '../../../engine/protocol/gpu-id.js';
import type { GpuStatus, SamplerHealth } from '../../../engine/protocol/gpus.js';
import type { HostStatus } from '../../../engine/protocol/hosts.js';
import type { GpuHistory } from '../../state/machine.js';
import type { Height, PaneBox } from '../../state/pane.js';
import { printable } from '../../text/cells.js';
import { describeUnreadable, whyNoGpus } from '../../text/gpu-words.js';
import { NODE_STYLES } from '../../text/node-words.js';
import { clamp, idList } from '../../text/numbers.js';
import { sliceShown } from '../../text/scroll.js';
import type { Size } from '../../text/size.js';
import { wrapText } from '../../text/wrap.js';
import { gpuColumns, WIDE_GPU_COLUMNS } from './gpu-columns.js';
import { nodeColumns } from './node-columns.js';
import { minNodeColumns, type NodeGpus, nodesOf, type Stacks, stacksOf } from './node-grid.js';
import { PaneFrame } from './pane-frame.js';
import { type Column, Table } from './table.js';
import { type StatList, Styled } from './text.js';

/** At this width a GPU shows only its number and utilization. */
const MIN_COLUMNS = 8;
/** Below this width the memory has no unit. */
const UNIT_COLUMNS = 31;
/** At this width a GPU shows its utilization and its memory. */
const COMPACT_COLUMNS = 13;
const PREFERRED_ROWS = 4;

interface GpusOnNodes {
  gpus: GpuStatus[];
  /** The nodes' states and use, where there are several machines. */
  hosts?: HostStatus[];
}

interface GpuGrid extends Stacks {
  /** If this is present, the rows are nodes and not GPUs. */
  nodes?: NodeGpus[];
}

/** With more GPUs than rows, those of one machine stand side by side, and those of nodes get a row for each node. */
export function gpuGrid({ gpus, hosts }: GpusOnNodes, selected: number, size: Size): GpuGrid {
  const nodes = nodesOf(gpus, hosts);
  if (nodes.length === 0 || gpus.length <= size.rows) return stacksOf(gpus.length, selected, size, MIN_COLUMNS);
  const at = nodes.findIndex(({ host }) => host === gpus[selected]?.host);
  return { ...stacksOf(nodes.length, at, size, minNodeColumns(nodes)), nodes };
}

/** A pane that is `roomy` prefers a row for each of up to eight GPUs, or the whole reason why there are none. */
export function gpusHeight(
  { gpus, hosts, sampler }: GpusOnNodes & { sampler: SamplerHealth },
  columns: number,
  roomy: boolean,
): Height {
  const { length } = gpus;
  if (length === 0) {
    const rows = roomy ? wrapText(whyNoGpus(sampler), columns).length : 1;
    return { min: 1, preferred: rows, max: rows };
  }
  const fills = (rows: number): number => gpuGrid({ gpus, hosts }, 0, { columns, rows }).down;
  const nodes = nodesOf(gpus, hosts).length;
  if (nodes > 0) {
    const most = roomy ? 2 * PREFERRED_ROWS : PREFERRED_ROWS;
    return { min: 1, preferred: length <= most ? length : Math.min(nodes, most), max: length, fills };
  }
  const compactRows = Math.ceil(
    length / Math.max(1, Math.floor((columns + 1) / (COMPACT_COLUMNS + Number(length > 10)))),
  );
  const preferred = clamp(roomy ? length : compactRows, Math.min(length, PREFERRED_ROWS), 2 * PREFERRED_ROWS);
  return { min: 1, preferred, max: length, fills };
}

interface GpuTableProps extends GpusOnNodes {
  sampler: SamplerHealth;
  grid: GpuGrid;
  /** The index of the GPU that has the cursor, or -1. */
  cursor: number;
  /** If it is given, each GPU's recent utilization takes the place of that bar. */
  history?: ReadonlyMap<GpuId, GpuHistory> | null;
}

export function GpuTable({ gpus, hosts, sampler, grid, cursor, history }: GpuTableProps): ReactElement {
  const style = sampler.state === 'ok' ? 'good' : 'dim';
  const { nodes } = grid;
  if (nodes) {
    const at = nodes.findIndex(({ host }) => host === gpus[cursor]?.host);
    const columns = nodeColumns(nodes, grid.columns, style, gpus[cursor]);
    return <StackedTables columns={columns} items={nodes} grid={grid} cursor={at} />;
  }
  const remark = (gpu: GpuStatus): ReactElement | null => {
    const state = hosts?.find(({ host }) => host === gpu.host)?.state ?? 'up';
    return state === 'up' ? null : <Styled as={NODE_STYLES[state]}>{`node ${state.toUpperCase()}`}</Styled>;
  };
  const columns = gpuColumns(gpus, grid.columns, style, history);
  return <StackedTables columns={columns} items={gpus} grid={grid} cursor={cursor} remark={remark} />;
}

interface StackedTablesProps<Item> {
  columns: Column<Item>[];
  items: Item[];
  grid: Stacks;
  cursor: number;
  remark?(item: Item): ReactElement | null;
}

function StackedTables<Item>({ columns, items, grid, cursor, remark }: StackedTablesProps<Item>): ReactElement {
  const { across, down, shown } = grid;
  return (
    <Box columnGap={1}>
      {Array.from({ length: across }, (_, stack) => (
        <Table
          key={stack}
          columns={columns}
          items={sliceShown(items, shown).slice(stack * down, (stack + 1) * down)}
          width={grid.columns}
          gap={grid.columns < WIDE_GPU_COLUMNS ? 1 : 2}
          cursor={cursor < 0 ? -1 : cursor - shown.first - stack * down}
          remark={remark}
        />
      ))}
    </Box>
  );
}

/** The pane of a machine without readings. In too few rows for the whole reason, it shows the start. */
export function NoGpus({ box, sampler }: { box: PaneBox; sampler: SamplerHealth }): ReactElement {
  const [style, why] = [sampler.state === 'stale' ? 'warning' : 'dim', whyNoGpus(sampler)] as const;
  const rows = wrapText(why, box.columns);
  return (
    <PaneFrame box={box} title="GPUs">
      <Styled as={style}>{rows.length > box.rows ? printable(why) : rows.join('\n')}</Styled>
    </PaneFrame>
  );
}

/** Returns notes for the border above some GPUs: how far to trust their readings, and which are throttled. */
export function gpuNotes(gpus: GpuStatus[], sampler: SamplerHealth, grid?: GpuGrid): StatList {
  const throttled = new Map<string, GpuId[]>();
  for (const gpu of gpus) {
    const reasons = gpu.throttle_reasons?.toSorted().join(',');
    if (reasons) throttled.set(reasons, [...(throttled.get(reasons) ?? []), gpuIdOf(gpu)]);
  }
  const lost = describeUnreadable(sampler);
  return [
    'reason' in sampler && { as: 'warning', value: `${sampler.state}: ${printable(sampler.reason, 44)}` },
    lost !== '' && { as: 'bad', value: lost },
    gpus.some((gpu) => gpu.simulated) && { as: 'accent', value: 'simulated' },
    ...[...throttled].map(
      ([reasons, ids]) => ({ as: 'warning', value: `GPU ${idList(ids)} throttled: ${reasons}` }) as const,
    ),
    gpus.some((gpu) => gpu.unified_memory) && { as: 'dim', value: "memory is the host's" },
    grid !== undefined &&
      !grid.nodes &&
      grid.columns + 1 >= COMPACT_COLUMNS &&
      grid.columns < UNIT_COLUMNS && { as: 'dim', value: 'memory in GiB' },
  ];
}
