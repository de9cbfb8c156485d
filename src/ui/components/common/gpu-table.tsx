import { Box } from 'ink';
import type { ReactElement } from 'react';
import type { GpuStatus, SamplerHealth } from '../../../engine/protocol/gpus.js';
import type { MachineView } from '../../state/machine.js';
import type { Height, PaneBox } from '../../state/pane.js';
import { printable } from '../../text/cells.js';
import { describeUnreadable, whyNoGpus } from '../../text/gpu-words.js';
import { clamp, idList } from '../../text/numbers.js';
import { type Shown, shownAround, sliceShown } from '../../text/scroll.js';
import type { Size } from '../../text/size.js';
import { wrapText } from '../../text/wrap.js';
import { gpuColumns, WIDE_GPU_COLUMNS } from './gpu-columns.js';
import { PaneFrame } from './pane-frame.js';
import { Table } from './table.js';
import { type StatList, Styled } from './text.js';

/** At this width a GPU shows only its number and utilization. */
const MIN_COLUMNS = 8;
/** Below this width the memory has no unit. */
const UNIT_COLUMNS = 31;
/** At this width a GPU shows its utilization and its memory. */
const COMPACT_COLUMNS = 13;
const PREFERRED_ROWS = 4;

export interface GpuGrid {
  across: number;
  down: number;
  /** The width of each GPU. */
  columns: number;
  shown: Shown;
}

/** GPUs stand side by side when there are more of them than rows. */
export function gpuGrid(count: number, selected: number, { columns, rows }: Size): GpuGrid {
  const most = Math.max(1, Math.floor((columns + 1) / (MIN_COLUMNS + 1)));
  const across = Math.max(1, Math.min(most, Math.ceil(count / Math.max(1, rows))));
  const down = Math.min(rows, Math.ceil(count / across));
  return {
    across,
    down,
    columns: Math.floor((columns + 1) / across) - 1,
    shown: shownAround(selected, count, across * down),
  };
}

/** A pane that is `roomy` prefers a row for each of up to eight GPUs, or the whole reason why there are none. */
export function gpusHeight(
  { gpus: { length }, sampler }: Pick<MachineView, 'gpus' | 'sampler'>,
  columns: number,
  roomy: boolean,
): Height {
  if (length === 0) {
    const rows = roomy ? wrapText(whyNoGpus(sampler), columns).length : 1;
    return { min: 1, preferred: rows, max: rows };
  }
  const compactRows = Math.ceil(
    length / Math.max(1, Math.floor((columns + 1) / (COMPACT_COLUMNS + Number(length > 10)))),
  );
  const preferred = clamp(roomy ? length : compactRows, Math.min(length, PREFERRED_ROWS), 2 * PREFERRED_ROWS);
  return { min: 1, preferred, max: length, fills: (rows) => gpuGrid(length, 0, { columns, rows }).down };
}

interface GpuTableProps {
  gpus: GpuStatus[];
  sampler: SamplerHealth;
  grid: GpuGrid;
  /** The index of the GPU that has the cursor, or -1. */
  cursor: number;
  /** If it is given, each GPU's recent utilization takes the place of that bar. */
  history?: MachineView['history'];
}

export function GpuTable({ gpus, sampler, grid, cursor, history }: GpuTableProps): ReactElement {
  const { across, down, shown } = grid;
  const columns = gpuColumns(gpus, grid.columns, sampler.state === 'ok' ? 'good' : 'dim', history);
  return (
    <Box columnGap={1}>
      {Array.from({ length: across }, (_, stack) => {
        const items = sliceShown(gpus, shown).slice(stack * down, (stack + 1) * down);
        const at = cursor < 0 ? -1 : cursor - shown.first - stack * down;
        return (
          <Table
            key={stack}
            columns={columns}
            items={items}
            width={grid.columns}
            gap={grid.columns < WIDE_GPU_COLUMNS ? 1 : 2}
            cursor={at}
          />
        );
      })}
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
  const throttled = new Map<string, number[]>();
  for (const { gpu_id, throttle_reasons } of gpus) {
    const reasons = throttle_reasons?.toSorted().join(',');
    if (reasons) throttled.set(reasons, [...(throttled.get(reasons) ?? []), gpu_id]);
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
      grid.columns + 1 >= COMPACT_COLUMNS &&
      grid.columns < UNIT_COLUMNS && { as: 'dim', value: 'memory in GiB' },
  ];
}
