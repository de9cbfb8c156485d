import type { ReactElement } from 'react';
import type { GpuStatus } from '../../../../engine/protocol/gpus.js';
import { hasEnded, type WorkerView } from '../../../../engine/protocol/snapshot.js';
import { usesGpu } from '../../../state/cursor.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { type Change, type LoadedView, runsJobs } from '../../../state/view.js';
import { otherUsers } from '../../../text/gpu-words.js';
import { clamp } from '../../../text/numbers.js';
import { GpuTable, gpuGrid, gpuNotes, gpusHeight, NoGpus } from '../../common/gpu-table.js';
import { PaneFrame } from '../../common/pane-frame.js';
import type { StatList } from '../../common/text.js';
import { gpuDetail } from './gpu-detail.js';

export const gpusPane: Pane = {
  Component: GpusPane,
  detail: gpuDetail,

  height({ snapshot, ui, size }, columns) {
    // Every GPU has a place before another pane grows, unless that takes more than a quarter of the screen.
    const { across } = gpuGrid(snapshot.gpus.length, 0, { columns, rows: 1 });
    const min = clamp(Math.ceil(snapshot.gpus.length / across), 1, Math.floor(size.rows / 4));
    return { ...gpusHeight(snapshot, columns, ui.focus === 'gpus'), min };
  },

  move: (view, _, step) => stepGpu(view, step),

  sideways(view, size, direction) {
    const { across, down } = gpuGrid(view.snapshot.gpus.length, 0, size);
    return stepGpu(view, direction * (across > 1 ? down : 1));
  },
};

function GpusPane({ view, box }: PaneProps): ReactElement {
  const { sampler, workers } = view.snapshot;
  const gpus = gpusOf(view);
  if (gpus.length === 0) return <NoGpus box={box} sampler={sampler} />;
  const grid = gpuGrid(gpus.length, view.ui.gpu, box);
  const notes: StatList = [
    view.report && { as: 'dim', value: 'mean util' },
    ...gpuNotes(gpus, sampler, grid),
    // A worker of jobs has no process while it is idle, so it shares its GPU with nobody.
    ...otherUserNotes(gpus, runsJobs(view) ? workers.filter(({ state }) => state !== 'idle') : workers),
  ];
  return (
    <PaneFrame box={box} title="GPUs" notes={notes} shown={grid.shown}>
      <GpuTable gpus={gpus} sampler={sampler} grid={grid} cursor={view.ui.focus === 'gpus' ? view.ui.gpu : -1} />
    </PaneFrame>
  );
}

function stepGpu({ snapshot: { gpus }, ui }: LoadedView, step: number): Change {
  if (gpus.length === 0) return { refusal: 'There is no GPU to select.' };
  return { ui: { gpu: clamp(ui.gpu + step, 0, gpus.length - 1) } };
}

/** An ended session has no load now, so its mean stands there. */
function gpusOf({ snapshot: { gpus, state }, report }: LoadedView): GpuStatus[] {
  if (!hasEnded(state)) return gpus;
  const meanOf = (id: number): number | null =>
    report?.gpus.find(({ gpu_id }) => gpu_id === id)?.mean_util_percent ?? null;
  return gpus.map((gpu) => ({ ...gpu, util_percent: meanOf(gpu.gpu_id) }));
}

/** Names the users of processes that are no worker's. That is a problem only on a GPU that a worker also uses. */
function otherUserNotes(gpus: GpuStatus[], workers: WorkerView[]): StatList {
  const isOurs = (gpu: GpuStatus): boolean => workers.some((worker) => usesGpu(worker, gpu));
  const shared = otherUsers(gpus.filter(isOurs));
  const beside = otherUsers(gpus.filter((gpu) => !isOurs(gpu)));
  const unknown = gpus.some(({ processes }) => processes?.some(({ user, worker }) => user === null && worker === null));
  return [
    shared !== '' && { as: 'warning', value: `shared with ${shared}` },
    beside !== '' && { as: 'dim', value: `also in use: ${beside}` },
    unknown && { as: 'dim', value: 'some owners unknown' },
  ];
}
