import type { StageFigures } from '../protocol/report.js';
import { formatInteger, formatNumber, formatPercent } from '../util/format.js';
import { flagsOf } from './server-flags.js';
import type { StageEvidence } from './stage-evidence.js';
import { type Limit, MIN_POLLS, MOSTLY, SELDOM } from './verdict-rules.js';

/** On average, a request has filled at least half of the memory that was reserved for it. */
const RESERVED_PERCENT = 50;

/** Says why requests waited. Every server must have had a queue, since a queue at only one shows that the load was uneven. */
export function queueLimit({ servers }: StageFigures, seen: StageEvidence, workers: number): Limit | null {
  const polls = [...seen.polls.values()];
  if (polls.length < workers || polls.some(({ count, queued }) => count < MIN_POLLS || queued < MOSTLY * count))
    return null;
  const sum = (key: 'queued' | 'cacheFull' | 'peakRunning'): number =>
    polls.reduce((total, each) => total + each[key], 0);
  const waiting = formatNumber(servers.reduce((total, { mean_waiting }) => total + (mean_waiting ?? 0), 0));
  const waited = `${waiting} request${waiting === '1' ? '' : 's'} waited on average`;
  const { batch, prefill, cache, reservesCache } = flagsOf(servers);
  const cachePercent = Math.max(...servers.map(({ peak_kv_cache_percent }) => peak_kv_cache_percent ?? 0));
  const full = sum('cacheFull') / sum('queued');
  if (full >= MOSTLY)
    return {
      kind: 'kv_cache',
      reason: `the KV cache was up to ${formatPercent(cachePercent)} full while ${waited}. Raise ${cache}, or give each server more GPUs.`,
    };
  if (full > SELDOM) return null;
  const queue = (evidence: string, advice: string): Limit => ({
    kind: 'server_queue',
    reason: `the server's queue was the bottleneck: ${evidence}. Raise ${advice}.`,
  });
  const running = peakRunning(servers);
  const seenWaiting = running === null ? waited : `${waited}, while at most ${running} ran`;
  if (reservesCache && cachePercent >= RESERVED_PERCENT)
    return queue(seenWaiting, `${batch}, or ${cache} if the running requests have reserved the whole cache`);
  // A batch that stays at one size while requests wait has met its limit. Other causes make its size vary.
  if (polls.every(({ queued, queuedAtPeak }) => queuedAtPeak >= MOSTLY * queued))
    return queue(`${describeSlots(sum('peakRunning'), polls.length)} and ${waited}`, batch);
  return queue(seenWaiting, prefill === null ? batch : `${batch}, or ${prefill} if the prompts are long`);
}

export function peakRunning(servers: StageFigures['servers']): number | null {
  const peaks = servers.map(({ peak_running }) => peak_running);
  return peaks.length > 0 && peaks.every((peak) => peak !== null) ? peaks.reduce((sum, peak) => sum + peak) : null;
}

function describeSlots(slots: number, servers: number): string {
  if (slots === 1) return 'its only slot was busy';
  return `all ${formatInteger(slots)} slots${servers > 1 ? ` of the ${servers} servers` : ''} were busy`;
}
