import type { GpuStatus } from '../../engine/protocol/gpus.js';
import { wrapWords } from '../text/cells.js';
import { gpuNotes, whyNoGpus } from '../text/gpu-words.js';
import { FULL_GPU_COLUMNS, gpuHeat, gpuLine, gpuName } from '../widgets/gpu-line.js';
import { dim, fit, type Line, styled } from '../widgets/line.js';
import { rule } from '../widgets/rule.js';
import { sparkline } from '../widgets/sparkline.js';
import type { MachineView } from './view.js';

export const HISTORY_S = 60;
/** What a GPU's line takes when its history stands beside it. */
const FIGURES_WIDTH = 116;
const THROTTLE_WIDTH = 'throttled: hardware'.length;
const LEAST_HISTORY_S = 20;

/** The border and the GPUs. In a narrow pane each gets a second row, if `rows` are enough for that. */
export function gpuLines({ gpus, sampler, history }: MachineView, columns: number, rows: number): Line[] {
  if (gpus.length === 0) {
    const style = sampler.state === 'stale' ? 'warning' : 'dim';
    return [
      rule('GPUs', [], columns, false),
      ...wrapWords(whyNoGpus(sampler), columns).map((row) => [styled(style, row)]),
    ];
  }
  const style = sampler.state === 'ok' ? 'good' : 'dim';
  const chartWidth = Math.min(HISTORY_S, columns - FIGURES_WIDTH - THROTTLE_WIDTH - 2);
  const beside = history !== null && chartWidth >= LEAST_HISTORY_S;
  const doubled = columns < FULL_GPU_COLUMNS && 2 * gpus.length <= rows;

  const lines = gpus.flatMap((gpu): Line[] => {
    const values = history?.get(gpu.gpu_id)?.util_percent;
    const chart = (width: number): Line => sparkline(values ?? [], width, 1, 100).map(dim);
    if (beside) return [[...gpuLine(gpu, FIGURES_WIDTH, style), ' ', ...throttleMark(gpu), ' ', ...chart(chartWidth)]];
    if (!doubled) return [gpuLine(gpu, columns, style, values)];
    const width = Math.max(0, Math.min(HISTORY_S, columns - 29));
    return [gpuLine(gpu, columns, style), ['   ', ...chart(width), '  ', ...gpuName(gpu, 12), ...gpuHeat(gpu, false)]];
  });
  const notes = [...gpuNotes(gpus, sampler), ...(beside ? [[dim(`utilization, last ${chartWidth} s`)]] : [])];
  return [rule('GPUs', notes, columns, false), ...lines];
}

function throttleMark({ throttle_reasons }: GpuStatus): Line {
  const reasons = throttle_reasons?.toSorted() ?? [];
  const text = reasons.length === 1 ? `throttled: ${reasons[0]}` : reasons.join(',');
  return fit([styled('warning', text)], THROTTLE_WIDTH);
}
