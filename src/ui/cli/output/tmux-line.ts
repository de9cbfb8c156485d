import { resolve } from 'node:path';
import { unreadableGpus } from '../../../engine/protocol/gpus.js';
import type { Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatClock, formatCompact, formatMemory, formatPercent } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import type { LiveSession } from '../../state/machine.js';
import { idList } from '../../text/numbers.js';
import { liveSessions } from '../live-sessions.js';

/** Prints the line for the newest live session, or the one named. With none it prints nothing. */
export async function printTmuxLine(reference?: string): Promise<number> {
  const [newest, ...others] = (await liveSessions()).filter(
    ({ snapshot: { session, name, folder } }) =>
      reference === undefined || reference === session || reference === name || resolve(reference) === folder,
  );
  if (newest) process.stdout.write(`${tmuxLine(newest, others.length)}\n`);
  return EXIT.ok;
}

/** tmux cuts a long line at its end, so problems come first. */
export function tmuxLine({ snapshot, answering }: LiveSession, otherCount: number): string {
  const { name, state, simulated, progress, eta_s, samples } = snapshot;
  const down = snapshot.workers.filter((worker) => worker.state === 'down').length;
  const figures = [
    state !== 'running' && state.toUpperCase(),
    progress === null
      ? `${formatCompact(samples.completed + samples.failed + samples.cancelled)} ended`
      : formatPercent(Math.floor(progress * 100)),
    samples.failed > 0 && `${formatCompact(samples.failed)} failed`,
    samples.cancelled > 0 && `${formatCompact(samples.cancelled)} cancelled`,
    state === 'running' && down > 0 && `${down} down`,
    eta_s !== null && `ETA ${formatClock(eta_s)}`,
    describeGpus(snapshot),
  ];
  return [
    // To tmux, a single `#` starts a style or a variable.
    oneLine(name, 20).replaceAll('#', '##'),
    simulated && 'SIMULATED',
    ...(answering ? figures : ['NO ANSWER']),
    otherCount > 0 && `+${otherCount} more`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Describes the mean utilization and peak memory of the workers' GPUs, or of all GPUs if none is pinned. */
function describeGpus({ gpus, workers, sampler }: Snapshot): string {
  const pinned = workers.flatMap((worker) => worker.gpus);
  const own = gpus.filter(({ gpu_id }) => pinned.length === 0 || pinned.includes(gpu_id));
  if (own.length === 0) return '';
  const loads = own.flatMap(({ util_percent }) => util_percent ?? []);
  const peaks = own.flatMap(({ peak_memory_used_mb }) => peak_memory_used_mb ?? []);
  const mean = loads.length === 0 ? null : loads.reduce((sum, load) => sum + load) / loads.length;
  const peak = peaks.length === 0 ? '' : ` peak ${formatMemory(Math.max(...peaks))}`;
  const lost = unreadableGpus(sampler).filter((id) => own.some(({ gpu_id }) => gpu_id === id));
  const load = sampler.state === 'stale' ? 'stale' : formatPercent(mean);
  if (lost.length === 0) return `GPU ${load}${peak}`;
  return `GPU ${idList(lost)} cannot be read${lost.length < own.length ? `, others ${load}` : ''}${peak}`;
}
