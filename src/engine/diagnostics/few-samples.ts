import { settingOf } from '../protocol/load.js';
import type { StageFigures, Warning } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import { formatDuration, formatExactShare, formatInteger, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import type { Counts, StageEvidence } from './stage-evidence.js';
import { groupedBy, partOf } from './stage-timeline.js';
import { checkStages, makeWarning } from './warning-text.js';

/** A mean, a median or a maximum needs this many samples. */
const MIN_JUDGED = 10;
/** Misses come in bursts when a queue forms, so a stage that allows fewer than this may just have been lucky. */
const MISSES = 10;
/** At 10% above the capacity, the wait takes this many times a bound to reach that bound. */
const BOUNDS = 10;

/** A pool holds the stages that are judged together, and has the number of the last one. */
interface Pool extends Pick<StageEvidence, 'stage' | 'load'> {
  stages: StageEvidence[];
}

interface Shortfall {
  what: string;
  needed: number;
  had: number;
  unit: string;
}

/** Warns of a percentile that has no sample beyond it. The current stage is skipped, since it may yet get enough. */
export function fewSamplesWarnings(evidence: Evidence, over: boolean): Warning[] {
  const { stages, timeline, slo, stepped, capabilities } = evidence;
  const { noun } = capabilities;
  const check = (headline: string, byStage: boolean, shortfallOf: (pool: Pool) => Shortfall | undefined): Warning[] => {
    const isFinal = ({ stage }: Pool): boolean => over || (byStage && stage !== timeline.current);
    const pools = byStage ? byLoad(evidence) : pooled(stages);
    return checkStages(pools, {
      code: 'few_samples',
      headline,
      severity: (pool) => (isFinal(pool) ? severity(shortfallOf(pool)) : 0),
      evidence: (pool) => describe(shortfallOf(pool), pools.length > 1 ? 'stage' : 'run'),
      advice: 'Raise --samples or --duration.',
    });
  };
  const judged = slo
    ? check(`The SLO was judged on too few ${noun}s.`, stepped, (pool) => sloShortfall(pool, slo, noun))
    : [];
  // Users read the times of jobs one by one, so their p99 needs no warning.
  if (judged.length > 0 || capabilities.processPerSample) return judged;
  const levels = new Set(stages.map(settingOf)).size;
  return check(`There are too few ${noun}s for p99.`, levels > 1, (pool) =>
    worstShortfall([{ what: 'a p99', needed: neededFor(99), had: countIn(pool, 'timed'), unit: noun }]),
  );
}

/** The bounds of a group are judged on that group's samples alone. */
function sloShortfall(pool: Pool, slo: Slo, noun: string): Shortfall | undefined {
  const needs = slo.bounds.flatMap(({ text, statistic, figure, group }): Shortfall[] => {
    const samples = { had: countIn(pool, 'timed', group) + countIn(pool, 'failed', group), unit: noun };
    const attainment = {
      what: `an attainment of ${formatExactShare(slo.attainment)}${group === undefined ? '' : ` in the group ${group}`}`,
      needed: neededFor(100 * slo.attainment),
      ...samples,
    };
    if (statistic === null) return [attainment];
    const needed = statistic === 'mean' ? MIN_JUDGED : neededFor(statistic);
    const judged = figure === 'itl' ? { had: countIn(pool, 'gaps', group), unit: 'chunk gap' } : samples;
    return [{ what: `the bound ${text}`, needed, ...judged }, ...(slo.attainment_is_gate ? [attainment] : [])];
  });
  return worstShortfall(needs);
}

function countIn({ stages }: Pool, key: keyof Counts, group?: string): number {
  const countsOf = (stage: StageEvidence): Counts | undefined =>
    group === undefined ? stage.counts : stage.groupCounts.get(group);
  return stages.reduce((total, stage) => total + (countsOf(stage)?.[key] ?? 0), 0);
}

function neededFor(percent: number): number {
  return percent >= 100 ? MIN_JUDGED : Math.max(MIN_JUDGED, Math.ceil(100 / (100 - percent) - 1e-6));
}

function worstShortfall(needs: Shortfall[]): Shortfall | undefined {
  return needs.filter(({ had, needed }) => had > 0 && had < needed).sort((a, b) => severity(b) - severity(a))[0];
}

function severity(shortfall: Shortfall | undefined): number {
  return shortfall === undefined ? 0 : shortfall.needed / shortfall.had;
}

function describe(shortfall: Shortfall | undefined, scope: string): string {
  if (shortfall === undefined) return '';
  const { what, needed, had, unit } = shortfall;
  return `${what} needs at least ${pluralize(needed, unit)}; this ${scope} had ${formatInteger(had)}.`;
}

function byLoad({ stages, repeatsSteps }: Evidence): Pool[] {
  if (repeatsSteps) return groupedBy(stages, settingOf).flatMap((alike) => pooled(alike.slice(-1)));
  return groupedBy(stages, partOf).flatMap(pooled);
}

function pooled(stages: StageEvidence[]): Pool[] {
  return stages.slice(-1).map(({ stage, load }) => ({ stage, load, stages }));
}

/**
 * `answer` is the stage at the highest rate that met the SLO. A queue starts empty, so a short stage looks too good.
 */
export function shortSearchWarnings(answer: StageFigures | undefined, evidence: Evidence): Warning[] {
  const { slo, capabilities } = evidence;
  if (answer?.load.mode !== 'rate' || slo === null) return [];
  const { load, samples, stage } = answer;
  const shares = slo.bounds.map(({ statistic }) => (typeof statistic === 'number' ? statistic / 100 : 0));
  const strictest = Math.max(answer.slo?.required_attainment ?? 0, ...shares.filter((share) => share < 1));
  const byChance = load.arrival === 'constant' ? 0 : MISSES / (1 - strictest);
  const waits = slo.bounds.filter(({ figure }) => figure === 'ttft' || figure === 'latency');
  const tightestMs = waits.length === 0 ? 0 : Math.min(...waits.map(({ limit_ms }) => limit_ms));
  const samplesPerS = load.rate * (evidence.stage(stage)?.samplesPerArrival ?? 1);
  const needed = Math.round(Math.max(byChance, (BOUNDS * tightestMs * samplesPerS) / 1000));
  if (samples.issued >= needed) return [];
  return [
    makeWarning(
      'short_search',
      'The highest load may read too high, because short steps miss the queues of a long run.',
      `Stage ${stage} met the SLO with ${pluralize(samples.issued, capabilities.noun)}; a reliable result needs about ${formatInteger(needed)}.`,
      `To check it, run --rate ${load.rate} for ${formatDuration(1000 * Math.ceil(needed / samplesPerS))} or more.`,
    ),
  ];
}
