import type { ReactElement } from 'react';
import { gpuIdOf } from '../../../../engine/protocol/gpu-id.js';
import type { GpuStatus } from '../../../../engine/protocol/gpus.js';
import { hasEnded, type WorkerView } from '../../../../engine/protocol/snapshot.js';
import { formatGib, formatPercent } from '../../../../engine/util/format.js';
import { usesGpu } from '../../../state/cursor.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { type Change, type LoadedView, runsJobs } from '../../../state/view.js';
import { printable } from '../../../text/cells.js';
import { otherUsers } from '../../../text/gpu-words.js';
import { clamp } from '../../../text/numbers.js';
import { GpuTable, gpuGrid, gpuNotes, gpusHeight, NoGpus } from '../../common/gpu-table.js';
import { gpuNodesAway } from '../../common/node-grid.js';
import { PaneFrame } from '../../common/pane-frame.js';
import { nodeStats } from '../../common/stats.js';
import type { StatList, StatProps } from '../../common/text.js';
import { gpuDetail } from './gpu-detail.js';

export const gpusPane: Pane = {
  Component: GpusPane,
  detail: gpuDetail,

  height({ snapshot, ui, size }, columns) {
    // Every GPU has a place before another pane grows, unless that takes more than a quarter of the screen.
    const { across, nodes } = gpuGrid(snapshot, 0, { columns, rows: 1 });
    const min = clamp(Math.ceil((nodes ?? snapshot.gpus).length / across), 1, Math.floor(size.rows / 4));
    return { ...gpusHeight(snapshot, columns, ui.focus === 'gpus'), min };
  },

  /** In a row for each node, ↑ and ↓ go from node to node, and ← and → from GPU to GPU. */
  move(view, size, step) {
    const { gpus } = view.snapshot;
    const { nodes } = gpuGrid(view.snapshot, 0, size);
    const from = gpus[view.ui.gpu];
    const to = nodes && from && gpuNodesAway(nodes, from, step);
    return stepGpu(view, to ? gpus.indexOf(to) - view.ui.gpu : step);
  },

  sideways(view, size, direction) {
    const { across, down, nodes } = gpuGrid(view.snapshot, 0, size);
    return stepGpu(view, direction * (across > 1 && !nodes ? down : 1));
  },
};

function GpusPane({ view, box }: PaneProps): ReactElement {
  const { sampler, workers, hosts } = view.snapshot;
  const gpus = gpusOf(view);
  if (gpus.length === 0) return <NoGpus box={box} sampler={sampler} />;
  const grid = gpuGrid({ gpus, hosts }, view.ui.gpu, box);
  const cursor = view.ui.focus === 'gpus' ? view.ui.gpu : -1;
  const notes: StatList = [
    grid.nodes && selectionNote(gpus[cursor]),
    ...nodeStats(hosts),
    view.report && { as: 'dim', value: 'mean util' },
    ...gpuNotes(gpus, sampler, grid),
    // A worker of jobs has no process while it is idle, so it shares its GPU with nobody.
    ...otherUserNotes(gpus, runsJobs(view) ? workers.filter(({ state }) => state !== 'idle') : workers),
  ];
  return (
    <PaneFrame box={box} title="GPUs" notes={notes} shown={grid.shown}>
      <GpuTable gpus={gpus} hosts={hosts} sampler={sampler} grid={grid} cursor={cursor} />
    </PaneFrame>
  );
}

/** A node's row has no room for the figures of the GPU that has the cursor, so the border has them. */
function selectionNote(gpu: GpuStatus | undefined): StatProps | undefined {
  if (gpu === undefined) return undefined;
  const figures = `${formatPercent(gpu.util_percent).padStart(4)} ${formatGib(gpu.memory_used_mb).padStart(4)} GiB`;
  return { as: 'accent', value: `GPU ${printable(String(gpuIdOf(gpu)))} ${figures}` };
}

function stepGpu({ snapshot: { gpus }, ui }: LoadedView, step: number): Change {
  if (gpus.length === 0) return { refusal: 'There is no GPU to select.' };
  return { ui: { gpu: clamp(ui.gpu + step, 0, gpus.length - 1) } };
}

/** An ended session has no current utilization, so the mean is shown in its place. */
function gpusOf({ snapshot: { gpus, state }, report }: LoadedView): GpuStatus[] {
  if (!hasEnded(state)) return gpus;
  const means = new Map(report?.gpus.map((gpu) => [gpuIdOf(gpu), gpu.mean_util_percent]));
  return gpus.map((gpu) => ({ ...gpu, util_percent: means.get(gpuIdOf(gpu)) ?? null }));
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
