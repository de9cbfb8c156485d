import type { Warning } from '../protocol/report.js';
import { formatDuration, formatInteger, formatNumber, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { LATE_MS, type StageEvidence } from './stage-evidence.js';
import { makeWarning, worstOf } from './warning-text.js';

/** Fewer late samples, or overloaded seconds, than this are a hiccup of the machine. */
const LEAST_COUNT = 3;
const LATE_SHARE = 0.1;
const OVERLOADED_SHARE = 0.25;
const SLOTS_FULL = 0.8;

const HEADLINES = {
  overloaded: 'The client was overloaded, so timings read high and throughput low.',
  cap: 'The load was not kept, since --concurrency held samples back.',
  slots: 'The load was not kept, since every worker was busy.',
  leaving: 'The load was not kept, since connecting or starting a job was slow.',
  other: 'The load was not kept, since benchtop could not send that fast, no worker was up, or this machine stalled.',
};

type Cause = keyof typeof HEADLINES;

/** A client that read its replies late, or did not keep the times of its load. */
export function clientWarnings(evidence: Evidence): Warning[] {
  const { stages } = evidence;
  const causes = new Map(stages.map((stage) => [stage, causeOf(stage, evidence)]));
  return Object.entries(HEADLINES).flatMap(([cause, headline]) => {
    const text = worstOf(
      stages,
      (stage) => (causes.get(stage) === cause ? overloadedShare(stage) + lateShare(stage) : 0),
      (stage) =>
        `${[cause === 'overloaded' && describeOverload(stage), lateShare(stage) > 0 && describeLateness(stage)].filter(Boolean).join('; ')}.`,
    );
    return text === null ? [] : [makeWarning('client_lag', headline, text)];
  });
}

/** 0 unless there were enough such seconds to tell. */
export function overloadedShare({ client: { overloaded, seconds } }: StageEvidence): number {
  return overloaded >= LEAST_COUNT ? overloaded / seconds : 0;
}

/** 0 unless the load has times to keep, and missed them. */
export function lateShare({ load, sends: { late, count } }: StageEvidence): number {
  const timed = load.mode === 'rate' || load.mode === 'replay';
  return timed && late >= LEAST_COUNT && late >= LATE_SHARE * count ? late / count : 0;
}

export function describeOverload({ client: { overloaded, seconds, busy, delay } }: StageEvidence): string {
  return (
    `for ${formatInteger(overloaded)} of ${pluralize(seconds, 'second')} benchtop was ${Math.round(busy.mean ?? 0)}% busy ` +
    `and ran ${formatDuration(delay.mean ?? 0)} behind`
  );
}

function describeLateness({ load, sends, sentPerS }: StageEvidence): string {
  const late = `${formatInteger(sends.late)} of ${pluralize(sends.count, 'sample')} were sent ${LATE_MS} ms to ${formatDuration(sends.worstMs)} late`;
  if (load.mode !== 'rate' || sentPerS === null || sentPerS >= load.rate) return late;
  return `${late}, at ${formatNumber(sentPerS)} a second where ${load.rate} were asked for`;
}

function causeOf(stage: StageEvidence, { capabilities, workers }: Evidence): Cause | null {
  const overloaded = overloadedShare(stage);
  if (overloaded >= OVERLOADED_SHARE) return 'overloaded';
  if (lateShare(stage) === 0) return null;
  if (stage.sends.leaving > stage.sends.late / 2) return 'leaving';
  const slots = stage.load.concurrency ?? (capabilities.queuesSamples ? Number.POSITIVE_INFINITY : workers);
  if (stage.client.peakInFlight >= slots || stage.meanInFlight >= SLOTS_FULL * slots)
    return stage.load.concurrency === null ? 'slots' : 'cap';
  return overloaded > 0 ? 'overloaded' : 'other';
}
