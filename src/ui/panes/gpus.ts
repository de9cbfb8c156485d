import type { GpuStatus } from '../../engine/protocol/gpus.js';
import { hasEnded, type WorkerView } from '../../engine/protocol/snapshot.js';
import { formatGib, formatPercent } from '../../engine/util/format.js';
import type { LoadedView, Size } from '../state/view.js';
import { gpuNotes, otherUsers, whyNoGpus } from '../text/gpu-words.js';
import { clamp } from '../text/numbers.js';
import { bar } from '../widgets/bar.js';
import { gpuLine } from '../widgets/gpu-line.js';
import { dim, fit, type Line, type Style, styled } from '../widgets/line.js';
import { paragraph } from '../widgets/text.js';
import { gpuDetail } from './gpu-detail.js';
import { firstAround, type Pane } from './pane.js';

/** Below this a GPU is a tile: its load and its memory now, without the peaks. */
const LINE_COLUMNS = 36;
const TILE_COLUMNS = 12;
/** At this width a GPU shows only its utilization. */
const LEAST_COLUMNS = 7;
const FAIR_ROWS = 4;

export const gpusPane: Pane = {
  want({ snapshot: { gpus, sampler }, ui }, columns) {
    const all = gpus.length || (ui.focus === 'gpus' ? paragraph(null, whyNoGpus(sampler), columns).length : 1);
    return {
      fair: clamp(Math.ceil(all / mostAcross(columns, TILE_COLUMNS)), Math.min(all, FAIR_ROWS), 2 * FAIR_ROWS),
      all,
      used: (rows) => (gpus.length === 0 ? rows : gridOf(all, { columns, rows }).down),
    };
  },

  draw(view, size) {
    const { snapshot, ui } = view;
    const { sampler, workers } = snapshot;
    const gpus = gpusOf(view);
    if (gpus.length === 0) {
      const [tone, why] = [sampler.state === 'stale' ? 'warning' : 'dim', whyNoGpus(sampler)] as const;
      const lines = paragraph(tone, why, size.columns);
      return { title: 'GPUs', notes: [], lines: lines.length > size.rows ? [[styled(tone, why)]] : lines };
    }
    const { across, down, width } = gridOf(gpus.length, size);
    const first = firstAround(ui.gpu, gpus.length, across * down);
    const shown = gpus.slice(first, first + across * down);
    const style = sampler.state === 'ok' ? 'good' : 'dim';
    const cell = (gpu: GpuStatus): Line => {
      const marker = ui.focus === 'gpus' && gpu === gpus[ui.gpu] ? styled('accent', '>') : ' ';
      return [marker, ...fit(width < LINE_COLUMNS ? tile(gpu, width, style) : gpuLine(gpu, width, style), width)];
    };
    const lines = Array.from({ length: down }, (_, row) =>
      shown.filter((_, index) => index % down === row).flatMap((gpu, index) => [index > 0 ? ' ' : '', ...cell(gpu)]),
    );
    const notes = [
      ...(view.report ? [[dim('mean load')]] : []),
      ...gpuNotes(gpus, sampler),
      ...companyNotes(gpus, workers),
      ...(width < LINE_COLUMNS && !view.report ? [[dim(width < TILE_COLUMNS ? 'load' : 'load, GiB')]] : []),
    ];
    return { title: 'GPUs', notes, lines, shown: { first, count: shown.length, total: gpus.length } };
  },

  move({ snapshot: { gpus }, ui }, _, step) {
    if (gpus.length === 0) return { refusal: 'There is no GPU to select.' };
    return { ui: { gpu: clamp(ui.gpu + step, 0, gpus.length - 1) } };
  },

  sideways(view, size, direction) {
    const { across, down } = gridOf(view.snapshot.gpus.length, size);
    return gpusPane.move(view, size, direction * (across > 1 ? down : 1));
  },

  detail: gpuDetail,
};

/** An ended session has no load now, so its mean stands there. */
function gpusOf({ snapshot: { gpus, state }, report }: LoadedView): GpuStatus[] {
  if (!hasEnded(state)) return gpus;
  const meanOf = (id: number): number | null =>
    report?.gpus.find(({ gpu_id }) => gpu_id === id)?.mean_util_percent ?? null;
  return gpus.map((gpu) => ({ ...gpu, util_percent: meanOf(gpu.gpu_id) }));
}

function mostAcross(columns: number, width: number): number {
  return Math.max(1, Math.floor((columns + 1) / (width + 2)));
}

/** GPUs stand side by side when there are more than rows. The width is a GPU's, without its marker. */
function gridOf(count: number, { columns, rows }: Size): { across: number; down: number; width: number } {
  const across = clamp(Math.ceil(count / Math.max(1, rows)), 1, mostAcross(columns, LEAST_COLUMNS));
  return { across, down: Math.min(rows, Math.ceil(count / across)), width: Math.floor((columns + 1) / across) - 2 };
}

function tile(gpu: GpuStatus, width: number, style: Style): Line {
  const value = gpu.util_percent === null ? null : gpu.util_percent / 100;
  const total = width >= 27 ? [dim(`/${formatGib(gpu.memory_total_mb)}`)] : [];
  return [
    `${String(gpu.gpu_id).padStart(2)} `,
    ...bar({ value, width: Math.min(14, width - 12 - 5 * total.length - Number(width > 15)), style }),
    formatPercent(gpu.util_percent).padStart(width > 15 ? 5 : 4),
    width < TILE_COLUMNS ? '' : formatGib(gpu.memory_used_mb).padStart(5),
    ...total,
  ];
}

/** Names other users of the GPUs. Sharing is a problem only on a GPU that a worker also uses. */
function companyNotes(gpus: GpuStatus[], workers: WorkerView[]): Line[] {
  const ours = ({ gpu_id, processes }: GpuStatus): boolean =>
    workers.some((worker) => worker.gpus.includes(gpu_id)) || (processes ?? []).some(({ worker }) => worker !== null);
  const shared = otherUsers(gpus.filter(ours));
  const beside = otherUsers(gpus.filter((gpu) => !ours(gpu)));
  const unknown = gpus.some(({ processes }) => processes?.some(({ user, worker }) => user === null && worker === null));
  return [
    ...(shared ? [[styled('warning', `shared with ${shared}`)]] : []),
    ...(beside ? [[dim(`someone else: ${beside}`)]] : []),
    ...(unknown ? [[dim('some owners unknown')]] : []),
  ];
}
