import { TIMING_NAMES } from '../../protocol/figure-keys.js';
import { describeLoad, levelOf } from '../../protocol/load.js';
import { loadVaries, nounOf, type Report, type StageFigures } from '../../protocol/report.js';
import type { Bound } from '../../protocol/slo.js';
import { capitalized } from '../../util/text.js';
import { columnOfBound, reportedCauses, type TimingColumn } from '../../wording/slo.js';
import { type Colour, type CurveChart, format, type Key } from './chart.js';
import { type Grid, leaders, leadersNote } from './grid.js';
import { figure, type HtmlContent, section, sideBySide } from './markup.js';
import { limitsOn, timingAxis } from './slo-limits.js';

const POINTS_SHOWN = 50;
const STATISTIC_COLOURS: Partial<Record<TimingColumn['at'], Colour>> = { p50: 'blue', p99: 'amber' };

/** One statistic of one timing, over the stages of one configuration. */
interface Line extends Key, TimingColumn {
  stages: StageFigures[];
}

/** What all the lines of the section have in common. */
interface Scope {
  noun: string;
  inTokens: boolean;
  rateName: string;
  isGrid: boolean;
}

export function curve(report: Report, grid: Grid | null, bounds: Bound[]): HtmlContent {
  const sets = (grid ? leaders(grid) : [{ label: '', colour: 0, stages: report.stages }]).map((set) => {
    const measured = set.stages.filter(isMeasured);
    return { ...set, count: measured.length, stages: byLevel(largest(measured, POINTS_SHOWN)) };
  });
  const drawn = sets.flatMap(({ stages }) => stages);
  if (!loadVaries(report) || drawn.length < 2) return null;
  const noun = nounOf(report);
  const inTokens = drawn.every(({ throughput }) => throughput.output_tokens_per_s);
  const scope: Scope = { noun, inTokens, rateName: inTokens ? 'output tokens/s' : `${noun}s/s`, isGrid: grid !== null };
  const chartOf = (timing: Bound['figure'], title: string, lines: Line[]): HtmlContent => {
    const series = lines.map((line) => ({ label: line.label, colour: line.colour, points: pointsOf(line, scope) }));
    const values = series.flatMap(({ points }) => points.map(({ y }) => y));
    if (values.length < (grid ? 2 : lines.length + 1)) return null;
    const limits = limitsOn(timing, bounds);
    const [x, y] = [{ unit: 'number', label: scope.rateName } as const, timingAxis(values, limits)];
    return figure(title, { kind: 'curve', x, y, series, limits, legend: grid ? 'shared' : 'own' });
  };
  const charts = (['latency', 'ttft', 'tpot', 'itl'] as const).flatMap((timing) => {
    const bounded = bounds.filter(({ figure }) => figure === timing).map(({ text }) => columnOfBound(text).at);
    if (bounded.length === 0 && (timing === 'tpot' || timing === 'itl')) return [];
    const name = capitalized(TIMING_NAMES[timing]);
    // In a grid the colours stand for configurations, so each statistic needs a chart of its own.
    if (grid)
      return [...new Set(bounded.length > 0 ? bounded : (['p99'] as const))].map((at) =>
        chartOf(
          timing,
          `${name} ${nameOf(at)}`,
          sets.map((set) => ({ ...set, figure: timing, at })),
        ),
      );
    const lines = [...new Set(['p99', ...bounded, 'p50'] as const)].map(
      (at): Line => ({ label: nameOf(at), colour: STATISTIC_COLOURS[at] ?? 'teal', stages: drawn, figure: timing, at }),
    );
    return chartOf(timing, name, lines);
  });
  const measured = sets.reduce((sum, { count }) => sum + count, 0);
  const notes = [
    grid
      ? "Each line is a configuration, and each point a stage. The winner's are marked with their load."
      : 'Each point is a stage, marked with its load.',
    report.slo !== null && ' A hollow point missed the SLO.',
    grid && leadersNote(grid),
    measured > drawn.length && ` Only the ${drawn.length} largest of ${measured} stages are drawn.`,
  ];
  return section('Throughput against latency', sideBySide(charts), notes);
}

function pointsOf(
  { stages, figure: timing, at, label }: Line,
  { noun, inTokens, rateName, isGrid }: Scope,
): CurveChart['series'][number]['points'] {
  return stages.flatMap((each) => {
    const { stage, load, slo, throughput } = each;
    const [x, y] = [inTokens ? throughput.output_tokens_per_s : throughput.samples_per_s, each[`${timing}_ms`][at]];
    if (x === null || y === null) return [];
    const missed = slo?.met === false;
    const lines = [
      isGrid && label,
      `Stage ${stage}, ${describeLoad(load)}`,
      `${format(x)} ${rateName}`,
      `${nameOf(at)} ${format(y, 'ms')}`,
      missed && `Missed the SLO because of ${reportedCauses(each, noun)}`,
    ];
    return { x, y, tooltip: lines.filter(Boolean).join('\n'), label: String(levelOf(load)?.value ?? stage), missed };
  });
}

/** Sorts stages from the lightest load to the heaviest. A search runs them in another order. */
export function byLevel(stages: StageFigures[]): StageFigures[] {
  return stages.toSorted((a, b) => (levelOf(a.load)?.value ?? 0) - (levelOf(b.load)?.value ?? 0));
}

export function largest(stages: StageFigures[], count: number): StageFigures[] {
  const kept = new Set(stages.toSorted((a, b) => b.samples.completed - a.samples.completed).slice(0, count));
  return stages.filter((stage) => kept.has(stage));
}

function isMeasured({ latency_ms, throughput, superseded }: StageFigures): boolean {
  return latency_ms.count > 0 && throughput.samples_per_s !== null && !superseded;
}

function nameOf(statistic: TimingColumn['at']): string {
  return statistic.replace('_', '.');
}
