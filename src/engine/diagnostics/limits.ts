import { gpuIdOf } from '../protocol/gpu-id.js';
import type { StageFigures } from '../protocol/report.js';
import { formatNumber, formatPercent } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { sharedShare } from './gpu-warnings.js';
import { backlogOf, describeOverload, lateShare, overloadedShare } from './load-warnings.js';
import { queueLimit } from './queue-limit.js';
import { STEADY_GROWTH, type StageEvidence } from './stage-evidence.js';
import { type Limit, MIN_POLLS, MOSTLY, SELDOM } from './verdict-rules.js';

const FAILED_SHARE = 0.05;
const BUSY_PERCENT = 90;
/** A batch this large gains little from growing. */
const LARGE_BATCH = 32;
const MIN_SAMPLES_AT_RATE = 30;
const KEPT_SHARE = 0.9;

/** Says whether a stage's throughput describes the system as it was set up. `excused` failures do not count. */
export function isRepresentative({ samples }: StageFigures, seen: StageEvidence, excused = 0): boolean {
  const lost = samples.failed - excused + samples.disturbed;
  return samples.completed > 0 && lost <= FAILED_SHARE * samples.issued && !seen.workerAbsent && !backlogOf(seen);
}

/** Finds what limited a representative stage. `plateau` says that it gave no more than a lower load. */
export function limitOf(stage: StageFigures, seen: StageEvidence, evidence: Evidence, plateau: boolean): Limit | null {
  const overloaded = overloadedShare(seen);
  if (queuedShare(seen) > SELDOM) return overloaded > SELDOM ? null : queueLimit(stage, seen, evidence.serversIn(seen));
  const { mode } = stage.load;
  const onSchedule = mode !== 'concurrency' && mode !== 'burst' && lateShare(seen) === 0;
  const reason = `the client was the bottleneck: ${describeOverload(seen)}. Give benchtop more CPU.`;
  if (overloaded > SELDOM) return overloaded >= MOSTLY && !onSchedule ? { kind: 'client', reason } : null;
  const growth = seen.latency.growth ?? 0;
  if (onSchedule && growth <= STEADY_GROWTH) return plateau ? null : keptUp(stage, seen, evidence.capabilities.noun);
  return gpuLimit(stage, seen, evidence, plateau);
}

/** Returns the share of polls that found a queue, for the server that had one most often. */
export function queuedShare({ polls }: StageEvidence): number {
  return Math.max(0, ...[...polls.values()].map(({ queued, count }) => queued / count));
}

function keptUp({ throughput, samples }: StageFigures, { sentPerS: sent }: StageEvidence, noun: string): Limit | null {
  const done = throughput.samples_per_s;
  if (samples.completed < MIN_SAMPLES_AT_RATE || sent === null || done === null || done < KEPT_SHARE * sent)
    return null;
  return {
    kind: 'too_little_load',
    reason: `the load was too low to find a limit: ${formatNumber(sent)} ${noun}s/s were sent and ${formatNumber(done)} completed, with no backlog. Try a higher load.`,
  };
}

/** A busy GPU alone proves nothing for a model server: one request keeps it busy, and more could be batched. */
function gpuLimit(stage: StageFigures, seen: StageEvidence, evidence: Evidence, plateau: boolean): Limit | null {
  const gpus = stage.gpus.filter((gpu) => evidence.workerGpus.has(gpuIdOf(gpu)));
  const stats = gpus.flatMap((gpu) => seen.gpuStats.get(gpuIdOf(gpu)) ?? []);
  const util = Math.min(...gpus.map(({ mean_util_percent }) => mean_util_percent ?? 0));
  if (gpus.length === 0 || stats.length < gpus.length || util < BUSY_PERCENT) return null;
  if (stats.some((gpu) => gpu.readings < MIN_POLLS || sharedShare(gpu) > 0)) return null;
  const powered = Math.min(...stats.map(({ nearPowerLimit, readings }) => nearPowerLimit / readings));
  const saturated = powered >= MOSTLY && seen.meanInFlight >= LARGE_BATCH * seen.workers;
  // A server that does not report its queue may be out of slots while its GPU could do more.
  const unqueued = plateau && seen.polls.size >= evidence.serversIn(seen);
  if (!evidence.capabilities.processPerSample && !saturated && !unqueued) return null;
  const subject =
    gpus.length === 1 ? `GPU ${gpus.map(gpuIdOf).join()} was` : `each of ${gpus.length} GPUs was at least`;
  const power = powered >= MOSTLY ? `, and near its power limit for ${formatPercent(100 * powered)} of the time` : '';
  const advice = evidence.capabilities.processPerSample
    ? 'Add GPUs to run more at once.'
    : 'Add GPUs, or try a quantized or smaller model.';
  return {
    kind: 'gpu',
    reason: `the GPU was the bottleneck: ${subject} ${formatPercent(util)} busy${power}. ${advice}`,
  };
}
