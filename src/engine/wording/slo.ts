import { TIMING_NAMES } from '../protocol/figure-keys.js';
import {
  type Figures,
  type FiguresWithSlo,
  type MaxLoad,
  nounOf,
  type Report,
  type SloFigures,
  type StageFigures,
} from '../protocol/report.js';
import type { Bound } from '../protocol/slo.js';
import { formatShare, pluralize } from '../util/format.js';
import { maxLoadNotes } from './report.js';

const STATISTICS = ['mean', 'p50', 'p90', 'p95', 'p99', 'p99_9', 'max'] as const;

/** A timing and one of the statistics that a report has of it. */
export interface TimingColumn {
  figure: Bound['figure'];
  at: (typeof STATISTICS)[number];
}

const USUAL_COLUMNS: TimingColumn[] = [
  { figure: 'ttft', at: 'p50' },
  { figure: 'ttft', at: 'p99' },
  { figure: 'tpot', at: 'p50' },
  { figure: 'latency', at: 'p50' },
  { figure: 'latency', at: 'p99' },
];

/** Returns the column that shows a bound, from its text: the gate's own statistic if a report has it, and otherwise p99. */
export function columnOfBound(text: string): TimingColumn {
  const [, name, written = ''] = /^(?:.*:)?(\w+)(?:\.([^<]+))?/.exec(text) ?? [];
  const statistic = written === 'median' ? 'p50' : written.replace('.', '_');
  return {
    figure: name === 'ttft' || name === 'tpot' || name === 'itl' ? name : 'latency',
    at: STATISTICS.find((each) => each === statistic) ?? 'p99',
  };
}

/** Returns the timings of a table of stages: the usual ones, and those that the SLO bounds. */
export function stageTimings({ slo }: Pick<Report, 'slo'>): (TimingColumn & { title: string; bounded: boolean })[] {
  const bounded = slo?.bounds.map(columnOfBound) ?? [];
  return (['ttft', 'tpot', 'itl', 'latency'] as const).flatMap((figure) =>
    STATISTICS.flatMap((at) => {
      const isIn = (columns: TimingColumn[]): boolean =>
        columns.some((each) => each.figure === figure && each.at === at);
      const title = `${TIMING_NAMES[figure]} ${at.replace('_', '.')}`;
      return isIn(bounded) || isIn(USUAL_COLUMNS) ? { figure, at, title, bounded: isIn(bounded) } : [];
    }),
  );
}

/** Names what makes a stage miss its SLO, to follow "because of": "ttft<200ms, tpot<30ms and 3 failed requests". */
export function missCauses(bounds: readonly string[] | undefined, failed: number, noun: string): string {
  const causes = [...(bounds ?? []), ...(failed > 0 ? [pluralize(failed, `failed ${noun}`)] : [])];
  const last = causes.pop() ?? `slow ${noun}s`;
  return causes.length === 0 ? last : `${causes.join(', ')} and ${last}`;
}

/** Returns whether a stage or a group met the SLO, or `null` if it had none or nothing to judge. */
export function metSlo({ slo }: FiguresWithSlo): boolean | null {
  return slo === null || slo.attainment === null ? null : slo.met;
}

/** Does the same as `missCauses` for a report or one of its stages. */
export function reportedCauses(
  { slo, samples }: { slo: SloFigures | null } & Pick<Figures, 'samples'>,
  noun: string,
): string {
  if (slo?.attainment === null) return `having no ${noun} to judge`;
  return missCauses(slo?.missed_bounds ?? (slo ? inferredBounds(slo, samples.failed) : []), samples.failed, noun);
}

/** Says what share was within the SLO: "33.3% of requests were within it (0% of chat, 100% of batch)". */
export function describeAttainment(report: Report): string {
  const { slo, groups = [] } = report;
  const named = groups.filter(({ group }) => slo?.bounds.some((text) => text.startsWith(`${group}:`)));
  const shares = named.map((each) => `${formatShare(each.slo?.attainment ?? null)} of ${each.group}`);
  const all = `${formatShare(slo?.attainment ?? null)} of ${named.length > 0 ? 'all ' : ''}${nounOf(report)}s were within it`;
  return shares.length === 0 ? all : `${all} (${shares.join(', ')})`;
}

/** Names a level that a search tried. A rate of conversations counts those, and not their turns. */
export function describeSearchedLoad(report: Report, knob: MaxLoad['knob'], level: number): string {
  if (knob !== 'rate') return `concurrency ${level}`;
  return `${level} ${report.conversations ? 'conversation' : nounOf(report)}s/s`;
}

/** Returns " because of …" for one of a report's stages, or nothing if the report lacks that stage. */
export function becauseIn(report: Report, number: number | null): string {
  const found = report.stages.find(({ stage }) => stage === number);
  return found ? ` because of ${reportedCauses(found, nounOf(report))}` : '';
}

/** Says what a search or a ramp found, with its caveats. */
export function describeMaxLoad(report: Report, found: MaxLoad): { label: string; text: string } {
  const { method, knob, value, stage, missed_value, missed_stage } = found;
  const named = (level: number): string => describeSearchedLoad(report, knob, level);
  const notes = maxLoadNotes(found, report.warnings);
  const cause = `(stage ${missed_stage})${becauseIn(report, missed_stage)}`;
  if (method === 'ramp') {
    const broke =
      missed_value === null ? 'the SLO never broke' : `the SLO first broke at ${named(missed_value)} ${cause}`;
    const held = value !== null && `it held up to a load of ${named(value)} (stage ${stage})`;
    return { label: 'Ramp', text: [broke, held, ...notes].filter(Boolean).join('; ') };
  }
  const met = value === null ? 'none found' : `${named(value)} (stage ${stage})`;
  const missed = missed_value !== null && `${named(missed_value)} missed the SLO ${cause}`;
  return { label: 'Max load', text: [met, missed, ...notes].filter(Boolean).join('; ') };
}

/** Returns a sentence for each cause, with the stages that missed the SLO because of it. */
export function describeMisses(missed: StageFigures[], noun: string): string[] {
  const byCause = new Map<string, number[]>();
  for (const stage of missed) {
    const cause = reportedCauses(stage, noun);
    byCause.set(cause, [...(byCause.get(cause) ?? []), stage.stage]);
  }
  return Array.from(
    byCause,
    ([cause, numbers]) => `Stage${numbers.length > 1 ? 's' : ''} ${numbers.join(', ')} missed it because of ${cause}.`,
  );
}

/** An older report names its failed gates. A plain bound can be blamed only if it is the sole candidate. */
function inferredBounds({ bounds, gates, attainment, required_attainment }: SloFigures, failed: number): string[] {
  const plain = bounds.filter((text) => !gates.some(({ bound }) => bound === text));
  const blamed = plain.length === 1 && failed === 0 && (attainment ?? 0) < (required_attainment ?? 0);
  return [...gates.flatMap(({ bound, met }) => (met ? [] : bound)), ...(blamed ? plain : [])];
}
