import { resolve } from 'node:path';
import { gpuIdOf } from '../../../engine/protocol/gpu-id.js';
import { unreadableGpus } from '../../../engine/protocol/gpus.js';
import { endedCount, type Snapshot, stalledCount } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatClock, formatCompact, formatMemory, formatPercent } from '../../../engine/util/format.js';
import { highestOf, meanOf } from '../../../engine/util/nullable-math.js';
import { oneLine } from '../../../engine/util/text.js';
import type { LiveSession } from '../../state/machine.js';
import { nodeTroubles } from '../../text/node-words.js';
import { idList } from '../../text/numbers.js';
import { liveSessions } from '../live-sessions.js';
import { recentFailures } from '../recent-failures.js';

/** Prints a session that has just ended with failures, and the newest live one. With neither it prints nothing. */
export async function printTmuxLine(reference?: string): Promise<number> {
  const isMeant = ({ session, name, folder }: Snapshot): boolean =>
    reference === undefined || reference === session || reference === name || resolve(reference) === folder;
  const [newest, ...others] = (await liveSessions()).filter(({ snapshot }) => isMeant(snapshot));
  const [failed, ...earlier] = recentFailures().filter(isMeant);
  const parts = [failed && endedLine(failed, earlier.length), newest && tmuxLine(newest, others.length)];
  if (failed || newest) process.stdout.write(`${parts.filter(Boolean).join(' | ')}\n`);
  return EXIT.ok;
}

function endedLine({ name, state, simulated, samples }: Snapshot, otherCount: number): string {
  return [
    tmuxName(name),
    simulated && 'SIMULATED',
    state === 'completed' ? 'ENDED' : state.toUpperCase(),
    samples.failed > 0 && `${formatCompact(samples.failed)} failed`,
    otherCount > 0 && `+${otherCount} more`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** To tmux, a single `#` starts a style or a variable. */
function tmuxName(name: string): string {
  return oneLine(name, 20).replaceAll('#', '##');
}

/** tmux cuts a long line at its end, so problems come first. */
export function tmuxLine({ snapshot, answering }: LiveSession, otherCount: number): string {
  const { name, state, simulated, progress, eta_s, samples } = snapshot;
  const down = snapshot.workers.filter((worker) => worker.state === 'down').length;
  const figures = [
    state !== 'running' && state.toUpperCase(),
    ...nodeTroubles(snapshot.hosts).map(({ text }) => text),
    progress === null ? `${formatCompact(endedCount(samples))} ended` : formatPercent(Math.floor(progress * 100)),
    samples.failed > 0 && `${formatCompact(samples.failed)} failed`,
    stalledCount(snapshot) > 0 && `${stalledCount(snapshot)} stalled`,
    samples.cancelled > 0 && `${formatCompact(samples.cancelled)} cancelled`,
    state === 'running' && down > 0 && `${down} down`,
    eta_s !== null && `ETA ${formatClock(eta_s)}`,
    describeGpus(snapshot),
  ];
  return [
    tmuxName(name),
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
  const own = gpus.filter((gpu) => pinned.length === 0 || pinned.includes(gpuIdOf(gpu)));
  if (own.length === 0) return '';
  const mean = meanOf(own.map((gpu) => gpu.util_percent));
  const peakMb = highestOf(own.map((gpu) => gpu.peak_memory_used_mb));
  const peak = peakMb === null ? '' : ` peak ${formatMemory(peakMb)}`;
  const lost = unreadableGpus(sampler).filter((id) => own.some((gpu) => gpuIdOf(gpu) === id));
  const load = sampler.state === 'stale' ? 'stale' : formatPercent(mean);
  if (lost.length === 0) return `GPU ${load}${peak}`;
  return `GPU ${idList(lost)} cannot be read${lost.length < own.length ? `, others ${load}` : ''}${peak}`;
}
