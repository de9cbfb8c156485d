import { type GpuId, gpuIdOf } from '../../../engine/protocol/gpu-id.js';
import type { GpuStatus } from '../../../engine/protocol/gpus.js';
import { formatGib, formatPercent, formatWhole } from '../../../engine/util/format.js';
import type { GpuHistory } from '../../state/machine.js';
import { cellsOf, printable, wrapWords } from '../../text/cells.js';
import type { Style } from '../../text/style.js';
import { Bar } from './bar.js';
import { Sparkline } from './sparkline.js';
import { type Column, numberColumn } from './table.js';

/** From this width on, a row has room for words and wider gaps. */
export const WIDE_GPU_COLUMNS = 128;
const MAX_NAME_COLUMNS = 20;
const MAX_BAR_COLUMNS = 20;
const RECENT_S = 60;

/** Returns the columns of a GPU's row, for a table that is `width` cells wide. */
export function gpuColumns(
  gpus: GpuStatus[],
  width: number,
  style: Style,
  history?: ReadonlyMap<GpuId, GpuHistory> | null,
): Column<GpuStatus>[] {
  const wide = width >= WIDE_GPU_COLUMNS;
  const peak = wide ? 'peak ' : '▲';
  const figure = numberColumn<GpuStatus>;
  const bar = (title: string, rank: number, now: Reading, highest: Reading, full: Reading): Column<GpuStatus> => ({
    title,
    rank,
    width: 6,
    maxWidth: MAX_BAR_COLUMNS,
    draw: (gpu, cells) => (
      <Bar value={share(now(gpu), full(gpu))} peak={share(highest(gpu), full(gpu))} width={cells} as={style} />
    ),
  });
  const recentLoad: Column<GpuStatus> = {
    title: 'recent load',
    rank: 4,
    width: 6,
    maxWidth: RECENT_S,
    draw: (gpu, cells) => (
      <Sparkline values={history?.get(gpuIdOf(gpu))?.util_percent ?? []} width={cells} top={100} as={style} />
    ),
  };
  const whole = (value: number): string => formatWhole(value, '');
  const throttledBy = (reason: 'power' | 'thermal') => (gpu: GpuStatus) =>
    gpu.throttle_reasons?.includes(reason) ? ('warning' as const) : null;
  const nameColumns = width < 100 ? MAX_NAME_COLUMNS / 2 : MAX_NAME_COLUMNS;
  const name = (gpu: GpuStatus): string | null => modelOf(gpu, nameColumns);
  const id = (gpu: GpuStatus): string => printable(String(gpuIdOf(gpu)));
  const idColumns = Math.max(...gpus.map((gpu) => cellsOf(id(gpu))));
  return [
    { title: 'id', width: idColumns, align: 'right', text: id },
    { title: 'name', rank: 8, width: 1, text: name },
    history
      ? recentLoad
      : bar(
          'load bar',
          4,
          (gpu) => gpu.util_percent,
          (gpu) => gpu.peak_util_percent,
          () => 100,
        ),
    figure('load', 0, (gpu) => gpu.util_percent, formatPercent),
    { ...figure('peak load', 5, (gpu) => gpu.peak_util_percent, formatPercent), label: peak },
    bar(
      'memory bar',
      6,
      (gpu) => gpu.memory_used_mb,
      (gpu) => gpu.peak_memory_used_mb,
      (gpu) => gpu.memory_total_mb,
    ),
    figure('memory', 1, (gpu) => gpu.memory_used_mb, formatGib),
    { ...figure('peak memory', 2, (gpu) => gpu.peak_memory_used_mb, formatGib), label: peak },
    { ...figure('capacity', 3, (gpu) => gpu.memory_total_mb, formatGib), label: '/', unit: ' GiB' },
    { ...figure('power', 7, (gpu) => gpu.power_w, whole), unit: wide ? '' : ' W', style: throttledBy('power') },
    ...(wide ? [{ ...figure('limit', 7, (gpu) => gpu.power_limit_w, whole), width: 3, label: '/', unit: ' W' }] : []),
    {
      ...figure('temperature', 7, (gpu) => gpu.temperature_c, whole),
      width: 2,
      unit: '°C',
      style: throttledBy('thermal'),
    },
  ];
}

type Reading = (gpu: GpuStatus) => number | null;

/** Returns the whole words of the name that fit, without the maker's. */
function modelOf({ name }: GpuStatus, columns: number): string | null {
  if (name === null) return null;
  const model = printable(name).replace(/^((NVIDIA|GeForce|Tesla|AMD|Instinct|Simulated) )+/i, '');
  return printable(wrapWords(model, columns)[0] ?? '', columns);
}

function share(value: number | null, all: number | null): number | null {
  return value === null || !all ? null : value / all;
}
