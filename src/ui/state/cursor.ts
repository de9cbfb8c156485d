import { gpuIdOf } from '../../engine/protocol/gpu-id.js';
import type { GpuStatus } from '../../engine/protocol/gpus.js';
import type { SampleRow } from '../../engine/protocol/inspect.js';
import type { Job } from '../../engine/protocol/jobs.js';
import type { WorkerView } from '../../engine/protocol/snapshot.js';
import { clamp } from '../text/numbers.js';
import { selectedJob } from './job-list.js';
import { selectedSample } from './sample-list.js';
import { type Change, selectedWorker, type View } from './view.js';

/** The one thing that `>` marks and that keys act on. `worker` runs the sample or the job now, or uses the GPU. */
export type Cursor = { worker: WorkerView | undefined } & (
  | { on: 'worker' }
  | { on: 'sample'; sample: SampleRow }
  | { on: 'job'; job: Job }
  | { on: 'gpu'; gpu: GpuStatus }
);

/** The cursor is on the focused pane's selection, or else on the selected worker. */
export function cursorOf(view: View): Cursor {
  const { snapshot, ui } = view;
  const workers = snapshot?.workers ?? [];
  const selected = selectedWorker(view);
  const job = ui.focus === 'queue' ? selectedJob(view) : undefined;
  if (job !== undefined)
    return { on: 'job', job, worker: workers.find(({ id }) => job.state === 'running' && id === job.worker) };
  const sample = ui.focus === 'queue' ? selectedSample(view) : undefined;
  if (sample !== undefined) {
    const worker = sample.status === 'in-flight' ? workers.find(({ id }) => id === sample.worker) : undefined;
    return { on: 'sample', sample, worker };
  }
  const gpu = ui.focus === 'gpus' ? snapshot?.gpus[ui.gpu] : undefined;
  if (gpu === undefined) return { on: 'worker', worker: selected };
  return { on: 'gpu', gpu, worker: [selected, ...workers].find((worker) => worker && usesGpu(worker, gpu)) };
}

/** Selects another worker, and takes the cursor there. */
export function stepWorker(view: View, step: number): Change {
  const { snapshot, ui } = view;
  const count = snapshot?.workers.length ?? 0;
  if (count < 2) return { refusal: 'There is no other worker.' };
  const selected = clamp(ui.selected + step, 0, count - 1);
  const canLeave = view.options.pane === null;
  if (cursorOf(view).on === 'worker') return { ui: { selected } };
  return canLeave
    ? { ui: { selected, focus: 'workers', sample: null, job: null, detailRow: null } }
    : { refusal: 'This pane has no list of workers.' };
}

export function usesGpu({ id, gpus }: WorkerView, gpu: GpuStatus): boolean {
  return gpus.includes(gpuIdOf(gpu)) || (gpu.processes ?? []).some(({ worker }) => worker === id);
}
