import type { Warning } from '../protocol/report.js';
import { formatDuration, formatInteger, formatNumber, formatPercent, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { LATE_MS, type StageEvidence } from './stage-evidence.js';
import { checkStages } from './warning-text.js';

/** Fewer late samples or overloaded seconds than this are noise. */
const MIN_COUNT = 3;
const LATE_SHARE = 0.1;
const OVERLOADED_SHARE = 0.25;
const SLOTS_FULL = 0.8;

const CAUSES = {
  overloaded: ['The client was overloaded, so timings read high and throughput low.', 'Give benchtop more CPU.'],
  cap: ['The load fell behind because --concurrency held it back.', 'Raise --concurrency.'],
  slots: ['The load fell behind because every worker was busy.', 'Add workers, or lower the load.'],
  leaving: ['The load fell behind because connecting or starting a job was slow.', 'Lower the load.'],
  other: [
    'The load fell behind because benchtop could not send that fast, no worker was up, or this machine stalled.',
    'Check the workers, or lower the load.',
  ],
} as const;

type Cause = keyof typeof CAUSES;

/** Warns that benchtop read replies late, or sent samples behind schedule. */
export function clientWarnings(evidence: Evidence): Warning[] {
  return Object.entries(CAUSES).flatMap(([cause, [headline, advice]]) =>
    checkStages(evidence.stages, {
      code: 'client_lag',
      headline,
      severity: (stage) => (causeOf(stage, evidence) === cause ? overloadedShare(stage) + lateShare(stage) : 0),
      evidence: (stage) =>
        `${[cause === 'overloaded' && describeOverload(stage), lateShare(stage) > 0 && describeLateness(stage, evidence.capabilities.noun)].filter(Boolean).join('; ')}.`,
      advice,
    }),
  );
}

export function overloadedShare({ client: { overloaded, seconds } }: StageEvidence): number {
  return overloaded >= MIN_COUNT ? overloaded / seconds : 0;
}

export function lateShare({ load, sends: { late, count } }: StageEvidence): number {
  const timed = load.mode === 'rate' || load.mode === 'replay';
  return timed && late >= MIN_COUNT && late >= LATE_SHARE * count ? late / count : 0;
}

export function describeOverload({ client: { overloaded, seconds, busy, delay } }: StageEvidence): string {
  return `for ${formatInteger(overloaded)} of ${pluralize(seconds, 'second')} benchtop was ${formatPercent(busy.mean)} busy and its timers fired ${formatDuration(delay.mean ?? 0)} late`;
}

function describeLateness({ load, sends, sentPerS }: StageEvidence, noun: string): string {
  const late = `${formatInteger(sends.late)} of ${pluralize(sends.count, noun)} were sent ${LATE_MS} ms to ${formatDuration(sends.worstMs)} late`;
  if (load.mode !== 'rate' || sentPerS === null || sentPerS >= load.rate) return late;
  return `${late}, at ${formatNumber(sentPerS)}/s instead of ${load.rate}/s`;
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
