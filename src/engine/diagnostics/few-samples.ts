import { describeLoad } from '../protocol/load.js';
import type { Warning } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import { formatExactShare, formatInteger, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import type { StageEvidence } from './stage-evidence.js';
import { groupsOf, partOf } from './stage-timeline.js';
import { makeWarning, worstOf } from './warning-text.js';

/** The highest percentile that the summary and the dashboard print. */
const PRINTED = 99;
/** For a mean, a median or a maximum. */
const LEAST_JUDGED = 10;

/** Stages that are judged together, under the number of the last. */
type Group = Pick<StageEvidence, 'stage' | 'load' | 'counts'>;

interface Shortfall {
  what: string;
  needed: number;
  had: number;
  unit: string;
}

/** A percentile that is printed or judged, and has not one sample beyond it. The stage under way may yet get them. */
export function fewSamplesWarnings(evidence: Evidence, over: boolean): Warning[] {
  const { stages, phases, slo, stepped, capabilities } = evidence;
  const tell = (byStage: boolean, shortfallOf: (group: Group) => Shortfall | undefined): string | null => {
    const groups = byStage ? byLoad(evidence) : pooled(stages);
    const isFinal = ({ stage }: Group): boolean => over || (byStage && stage !== phases.current);
    const shortfalls = new Map<Group, Shortfall | undefined>(
      groups.filter(isFinal).map((each) => [each, shortfallOf(each)]),
    );
    return worstOf<Group>(
      groups,
      (group) => severity(shortfalls.get(group)),
      (group) => describe(shortfalls.get(group)),
    );
  };
  const advice = 'Raise --samples or --duration.';
  const judged = slo && tell(stepped, (group) => sloShortfall(group, slo));
  if (judged) return [makeWarning('few_samples', 'The SLO was judged on too few samples.', judged, advice)];
  // The times of jobs are read one by one.
  if (capabilities.processPerSample) return [];
  const levels = new Set(stages.map(({ load }) => describeLoad(load))).size;
  const printed = tell(levels > 1, ({ counts }) =>
    worstShortfall([{ what: `p${PRINTED}`, needed: neededFor(PRINTED), had: counts.timed, unit: 'sample' }]),
  );
  return printed === null
    ? []
    : [makeWarning('few_samples', `There are too few samples for p${PRINTED}.`, printed, advice)];
}

function sloShortfall({ counts: { timed, failed, gaps } }: Group, slo: Slo): Shortfall | undefined {
  const samples = { had: timed + failed, unit: 'sample' };
  const needs = slo.bounds.flatMap(({ text, statistic, figure }): Shortfall[] => {
    if (statistic === null) return [];
    const needed = statistic === 'mean' ? LEAST_JUDGED : neededFor(statistic);
    return [{ what: text, needed, ...(figure === 'itl' ? { had: gaps, unit: 'gap' } : samples) }];
  });

  if (slo.attainment_is_gate || needs.length < slo.bounds.length)
    needs.push({
      what: `an attainment of ${formatExactShare(slo.attainment)}`,
      needed: neededFor(100 * slo.attainment),
      ...samples,
    });
  return worstShortfall(needs);
}

function neededFor(percent: number): number {
  return percent >= 100 ? LEAST_JUDGED : Math.max(LEAST_JUDGED, Math.ceil(100 / (100 - percent) - 1e-6));
}

/** With no samples at all, nothing is printed. */
function worstShortfall(needs: Shortfall[]): Shortfall | undefined {
  return needs.filter(({ had, needed }) => had > 0 && had < needed).sort((a, b) => severity(b) - severity(a))[0];
}

function severity(shortfall: Shortfall | undefined): number {
  return shortfall === undefined ? 0 : shortfall.needed / shortfall.had;
}

function describe(shortfall: Shortfall | undefined): string {
  if (shortfall === undefined) return '';
  const { what, needed, had, unit } = shortfall;
  return `it takes ${pluralize(needed, unit)} to tell ${what}, and there ${had === 1 ? 'was' : 'were'} ${formatInteger(had)}.`;
}

/** A search goes by the last stage at a load. */
function byLoad({ stages, searching }: Evidence): Group[] {
  if (searching) return groupsOf(stages, ({ load }) => describeLoad(load)).flatMap((group) => group.slice(-1));
  return groupsOf(stages, partOf).flatMap(pooled);
}

function pooled(stages: Group[]): Group[] {
  const sum = (key: keyof Group['counts']): number => stages.reduce((total, { counts }) => total + counts[key], 0);
  const counts = { timed: sum('timed'), frozen: sum('frozen'), failed: sum('failed'), gaps: sum('gaps') };
  return stages.slice(-1).map(({ stage, load }) => ({ stage, load, counts }));
}
