import type { Warning } from '../protocol/report.js';
import { formatDuration, formatInteger, formatNumber, formatPercent, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { LATE_MS, STEADY_GROWTH, type StageEvidence } from './stage-evidence.js';
import { checkStages } from './warning-text.js';

/** Fewer late samples or overloaded seconds than this are noise. */
const MIN_COUNT = 3;
const LATE_SHARE = 0.1;
const OVERLOADED_SHARE = 0.25;
const SLOTS_FULL = 0.8;

const CAUSES = {
  overloaded: [
    'The client was overloaded, so throughput reads low, and timings may read high.',
    'Give benchtop more CPU.',
  ],
  cap: ['The load fell behind because --concurrency held it back.', 'Raise --concurrency.'],
  slots: ['The load fell behind because every worker was busy.', 'Add workers, or lower the load.'],
  slowToSend: ['The load fell behind because connecting or starting a job was slow.', 'Lower the load.'],
  other: [
    'The load fell behind because benchtop could not send that fast, no worker was up, or this machine stalled.',
    'Check the workers, or lower the load.',
  ],
} as const;
const BACKLOG = { minCount: 10, minShare: 0.1, heavierFactor: 1.5 };

export function clientWarnings(evidence: Evidence): Warning[] {
  return Object.entries(CAUSES).flatMap(([cause, [headline, advice]]) =>
    checkStages(evidence.stages, {
      code: 'client_lag',
      headline,
      severity: (stage) => (causeOf(stage, evidence) === cause ? overloadedShare(stage) + lateShare(stage) : 0),
      evidence: (stage) => {
        const overload = cause === 'overloaded' ? [describeOverload(stage)] : [];
        const lateness = lateShare(stage) > 0 ? [describeLateness(stage, evidence.capabilities.noun)] : [];
        return `${[...overload, ...lateness].join('; ')}.`;
      },
      advice,
    }),
  );
}

export function overloadedShare({ client: { overloaded, seconds } }: StageEvidence): number {
  return overloaded >= MIN_COUNT ? overloaded / seconds : 0;
}

export function lateShare({ load, sends, arrivals }: StageEvidence): number {
  if (load.mode !== 'rate' && load.mode !== 'replay') return 0;
  return Math.max(
    ...[sends, arrivals].map(({ late, count }) => (late >= MIN_COUNT && late >= LATE_SHARE * count ? late / count : 0)),
  );
}

export function describeOverload({ client: { overloaded, seconds, busy, delay } }: StageEvidence): string {
  return `for ${formatInteger(overloaded)} of ${pluralize(seconds, 'second')} benchtop was ${formatPercent(busy.mean)} busy and its timers fired ${formatDuration(delay.mean ?? 0)} late`;
}

function describeLateness({ load, sends, arrivalsPerS }: StageEvidence, noun: string): string {
  const late = `${formatInteger(sends.late)} of ${pluralize(sends.count, noun)} were sent ${LATE_MS} ms to ${formatDuration(sends.worstMs)} late`;
  if (load.mode !== 'rate' || arrivalsPerS === null || arrivalsPerS >= load.rate) return late;
  return `${late}, at ${formatNumber(arrivalsPerS)}/s instead of ${load.rate}/s`;
}

function causeOf(stage: StageEvidence, { capabilities }: Evidence): keyof typeof CAUSES | null {
  // The guardian times jobs, so a busy engine matters only if it starts them late.
  if (capabilities.processPerSample && lateShare(stage) === 0) return null;
  const overloaded = overloadedShare(stage);
  if (overloaded >= OVERLOADED_SHARE) return 'overloaded';
  if (lateShare(stage) === 0) return null;
  if (stage.sends.slowToSend > stage.sends.late / 2) return 'slowToSend';
  // A conversation keeps its slot while its user thinks, so the slots can be full with little in flight.
  const startsLate = stage.samplesPerArrival > 1 && stage.arrivals.late > stage.sends.late / 2;
  if (startsLate && stage.load.concurrency !== null) return 'cap';
  const slots = stage.load.concurrency ?? (capabilities.queuesSamples ? Number.POSITIVE_INFINITY : stage.workers);
  if (stage.client.peakInFlight >= slots || stage.meanInFlight >= SLOTS_FULL * slots)
    return stage.load.concurrency === null ? 'slots' : 'cap';
  return overloaded > 0 ? 'overloaded' : 'other';
}

export function backlogWarnings({ stages, capabilities, ramps }: Evidence): Warning[] {
  return checkStages(ramps ? [] : stages, {
    code: 'earlier_backlog',
    headline: "A stage began behind an earlier load's backlog, so its timings read high.",
    severity: (stage) => backlogOf(stage)?.count ?? 0,
    evidence: (stage) => {
      const { count = 0, lastedMs = 0 } = backlogOf(stage) ?? {};
      return `${count} earlier ${capabilities.noun}s were in flight at the start, and took ${formatDuration(lastedMs)} to end.`;
    },
    advice: 'Use --sweep, which lets each load drain first.',
  });
}

/** Returns the backlog that a rate inherited from heavier loads. A fixed concurrency waits for a backlog to drain. */
export function backlogOf(stage: StageEvidence): { count: number; lastedMs: number } | null {
  const { load } = stage;
  if (load.mode !== 'rate') return null;
  const heavy = [...stage.inherited].filter(
    ([from]) =>
      (from.latency.growth ?? 0) > STEADY_GROWTH || (from.arrivalsPerS ?? 0) > BACKLOG.heavierFactor * load.rate,
  );
  const count = heavy.reduce((sum, [, each]) => sum + each.count, 0);
  const untilMs = Math.max(...heavy.map(([, each]) => each.untilMs));
  return count >= BACKLOG.minCount && stage.sentBefore(untilMs) >= BACKLOG.minShare
    ? { count, lastedMs: untilMs - stage.beganMs }
    : null;
}
