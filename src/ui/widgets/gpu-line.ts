import type { GpuStatus } from '../../engine/protocol/gpus.js';
import { formatGib, formatPercent, formatWhole, UNKNOWN } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { wrapWords } from '../text/cells.js';
import { clamp } from '../text/numbers.js';
import { bar } from './bar.js';
import { dim, fit, type Line, type Style, styled } from './line.js';
import { sparkline } from './sparkline.js';

/** From here on, a line has the name, the power and the temperature. */
export const FULL_GPU_COLUMNS = 76;
const WIDE_COLUMNS = 116;

/** One GPU in `width` cells at most. Its utilization's `history`, if given, takes the place of that bar. */
export function gpuLine(gpu: GpuStatus, width: number, style: Style, history?: (number | null)[]): Line {
  const wide = width >= WIDE_COLUMNS;
  const id = [String(gpu.gpu_id).padStart(2), ' '];
  const peakMark = dim(wide ? ' peak ' : ' ▲');
  const util = formatPercent(gpu.util_percent).padStart(5);
  const peakUtil = [peakMark, formatPercent(gpu.peak_util_percent).padStart(4)];
  const memory = [
    ` ${formatGib(gpu.memory_used_mb).padStart(4)}`,
    peakMark,
    formatGib(gpu.peak_memory_used_mb).padStart(4),
    dim(` /${formatGib(gpu.memory_total_mb).padStart(4)} GiB`),
  ];
  const gauge = (value: number | null, highest: number | null, all: number | null, cells: number): Line =>
    bar({ value: share(value, all), peak: share(highest, all), width: cells, style });
  const utilBar = (cells: number): Line =>
    history
      ? sparkline(history, cells, 1, 100).map((text) => styled(style, text))
      : gauge(gpu.util_percent, gpu.peak_util_percent, 100, cells);
  const both = (cells: number): Line => [
    ...[...utilBar(cells), util, ...peakUtil, '  '],
    ...[...gauge(gpu.memory_used_mb, gpu.peak_memory_used_mb, gpu.memory_total_mb, cells), ...memory],
  ];

  if (width < 54) return [...id, ...utilBar(clamp(width - 29, 0, 14)), util, ...memory];
  if (width < FULL_GPU_COLUMNS) return [...id, ...both(clamp(Math.floor((width - 37) / 2), 0, 16))];
  const room = width - (wide ? 64 : 50);
  const cells = clamp(Math.floor((room - 10) / 2), 0, 16);
  return [...id, ...gpuName(gpu, clamp(room - 2 * cells, 0, 20)), ' ', ...both(cells), ...gpuHeat(gpu, wide)];
}

export function gpuName({ name }: GpuStatus, width: number): Line {
  const model = oneLine(name ?? UNKNOWN).replace(/^((NVIDIA|GeForce|Tesla|AMD|Instinct|Simulated) )+/i, '');
  return fit(wrapWords(model, width).slice(0, 1), width);
}

/** Power and temperature. Throttling marks its cause, and the border says it in words. */
export function gpuHeat(gpu: GpuStatus, withLimit: boolean): Line {
  const reasons = gpu.throttle_reasons ?? [];
  return [
    styled(reasons.includes('power') ? 'warning' : null, formatWhole(gpu.power_w ?? null, '').padStart(5)),
    dim(withLimit ? ` /${formatWhole(gpu.power_limit_w ?? null, '').padStart(4)} W` : ' W'),
    styled(reasons.includes('thermal') ? 'warning' : null, formatWhole(gpu.temperature_c ?? null, '°C').padStart(5)),
  ];
}

function share(value: number | null, all: number | null): number | null {
  return value === null || !all ? null : value / all;
}
