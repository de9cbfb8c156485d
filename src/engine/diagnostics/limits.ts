import type { Bottleneck, StageFigures } from '../protocol/report.js';
import { formatNumber, formatPercent } from '../util/format.js';
import { backlogOf } from './backlog.js';
import { describeOverload, lateShare, overloadedShare } from './client-warnings.js';
import type { Evidence } from './evidence.js';
import { sharedShare } from './gpu-warnings.js';
import { type Polls, STEADY_GROWTH, type StageEvidence } from './stage-evidence.js';

/** Of polls and readings. */
const LEAST_LOOKS = 3;
const MOSTLY = 0.6;
const SELDOM = 0.2;
const FAILED_SHARE = 0.05;
const BUSY_PERCENT = 90;
/** A batch this large gains little from growing. */
const LARGE_BATCH = 32;
const LEAST_AT_RATE = 30;
const KEPT_SHARE = 0.9;

/** What limited the throughput, and the evidence as a clause. */
export interface Limit {
  kind: Bottleneck['kind'];
  because: string;
}

/** Whether a stage's throughput says anything about the system as it was set up. `excused` failures are no fault. */
export function isSound({ samples }: StageFigures, seen: StageEvidence, excused = 0): boolean {
  const lost = samples.failed - excused + samples.disturbed;
  return samples.completed > 0 && lost <= FAILED_SHARE * samples.issued && !seen.shorthanded && !backlogOf(seen);
}

/** Judges a sound stage. `plateau` says that it gave no more than a lower load did. */
export function limitOf(stage: StageFigures, seen: StageEvidence, evidence: Evidence, plateau: boolean): Limit | null {
  const overloaded = overloadedShare(seen);
  if (queuedShare(seen) > SELDOM) return overloaded > SELDOM ? null : queueLimit(stage, seen, evidence.workers);
  const { mode } = stage.load;
  const onSchedule = mode !== 'concurrency' && mode !== 'burst' && lateShare(seen) === 0;
  if (overloaded > SELDOM)
    return overloaded >= MOSTLY && !onSchedule ? { kind: 'client', because: describeOverload(seen) } : null;
  const growth = seen.latency.growth ?? 0;
  if (onSchedule && growth <= STEADY_GROWTH) return plateau ? null : keptUp(stage, seen);
  return gpuLimit(stage, seen, evidence, plateau);
}

/** Of the server that had a queue most often. */
export function queuedShare({ polls }: StageEvidence): number {
  return Math.max(0, ...[...polls.values()].map(({ queued, count }) => queued / count));
}

/** Every server must have had a queue: one of several says only that the load was uneven. */
function queueLimit({ servers }: StageFigures, seen: StageEvidence, workers: number): Limit | null {
  const polls = [...seen.polls.values()];
  if (polls.length < workers || polls.some(({ count, queued }) => count < LEAST_LOOKS || queued < MOSTLY * count))
    return null;
  const sum = (key: keyof Polls): number => polls.reduce((total, each) => total + each[key], 0);
  const waiting = servers.reduce((total, { mean_waiting }) => total + (mean_waiting ?? 0), 0);
  const waited = `${formatNumber(waiting)} requests waited on average`;
  const full = sum('cacheFull') / sum('queued');
  if (full >= MOSTLY) {
    const peak = Math.max(...servers.map(({ peak_kv_cache_percent }) => peak_kv_cache_percent ?? 0));
    return { kind: 'kv_cache', because: `it was up to ${Math.round(peak)}% full while ${waited}` };
  }
  if (full > SELDOM) return null;
  const running = peakRunning(servers);
  return { kind: 'server_queue', because: running === null ? waited : `${waited}, while at most ${running} ran` };
}

export function peakRunning(servers: StageFigures['servers']): number | null {
  const peaks = servers.map(({ peak_running }) => peak_running);
  return peaks.length > 0 && peaks.every((peak) => peak !== null) ? peaks.reduce((sum, peak) => sum + peak) : null;
}

function keptUp({ throughput: { samples_per_s: done }, samples }: StageFigures, seen: StageEvidence): Limit | null {
  const sent = seen.sentPerS;
  if (samples.completed < LEAST_AT_RATE || sent === null || done === null || done < KEPT_SHARE * sent) return null;
  return {
    kind: 'too_little_load',
    because: `${formatNumber(sent)} samples a second were sent and ${formatNumber(done)} completed, with no backlog building up`,
  };
}

/** One request keeps a model server's GPU "busy", and more would still be batched with it. So that alone proves nothing. */
function gpuLimit(stage: StageFigures, seen: StageEvidence, evidence: Evidence, plateau: boolean): Limit | null {
  const gpus = stage.gpus.filter(({ gpu_id }) => evidence.workerGpus.has(gpu_id));
  const cards = gpus.flatMap(({ gpu_id }) => seen.cards.get(gpu_id) ?? []);
  const util = Math.min(...gpus.map(({ mean_util_percent }) => mean_util_percent ?? 0));
  if (gpus.length === 0 || cards.length < gpus.length || util < BUSY_PERCENT) return null;
  if (cards.some((card) => card.readings < LEAST_LOOKS || sharedShare(card) > 0)) return null;
  const powered = Math.min(...cards.map(({ nearPowerLimit, readings }) => nearPowerLimit / readings));
  const flatOut = powered >= MOSTLY && seen.meanInFlight >= LARGE_BATCH * evidence.workers;
  // A server that does not tell of its queue may be out of slots, with a GPU that could do more.
  const unqueued = plateau && seen.polls.size >= evidence.workers;
  if (!evidence.capabilities.processPerSample && !flatOut && !unqueued) return null;
  const subject = gpus.length === 1 ? `GPU ${gpus[0]?.gpu_id} was` : `each of ${gpus.length} GPUs was at least`;
  const power = powered >= MOSTLY ? `, and near its power limit for ${formatPercent(100 * powered)} of the time` : '';
  return { kind: 'gpu', because: `${subject} ${Math.round(util)}% busy${power}` };
}
