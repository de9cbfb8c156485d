import { sampleTimings, type Timings } from '../../metrics/timings.js';
import { describeLoad } from '../../protocol/load.js';
import { type Figures, loadVaries, nounOf, type Report, type StageFigures } from '../../protocol/report.js';
import type { Bound } from '../../protocol/slo.js';
import type { AttemptRow } from '../../store/sample-reader.js';
import { type Db, doublesOf } from '../../store/schema.js';
import { formatInteger, roundToDigits } from '../../util/format.js';
import { capitalized } from '../../util/text.js';
import { latencyName } from '../../wording/report.js';
import type { Axis, Key, Rule, Series, SeriesChart } from './chart.js';
import { byLevel, largest } from './curve.js';
import { type Grid, leaders, leadersNote } from './grid.js';
import { figure, type HtmlContent, section, sideBySide } from './markup.js';
import { limitsOn } from './slo-limits.js';
import { timingTable } from './tables.js';

const SAMPLES_READ = 10_000;
const STAGES_DRAWN = 12;
const HISTOGRAM_BINS = 40;
const CUMULATIVE_BINS = 240;
const TIMINGS = [
  ['TTFT', 'ttft'],
  ['TPOT', 'tpot'],
  ['Latency', 'latency'],
] as const;

type Curve = Key & { stage: StageFigures };

/** One timing of the stages that are drawn. */
interface Plotted {
  timing: (typeof TIMINGS)[number][1];
  min: number;
  max: number;
  count: number;
  limits: Rule[];
  valuesOf(stage: StageFigures): number[];
}

/** Draws a histogram of each timing or, with several loads, a cumulative curve for each stage or configuration. */
export function distributions(db: Db, report: Report, grid: Grid | null, bounds: Bound[]): HtmlContent {
  const timed = report.stages.filter(({ latency_ms }) => latency_ms.count > 0);
  const staged = grid !== null || loadVaries(report);
  const heading = capitalized(latencyName(report));
  const noun = nounOf(report);
  const curves = grid ? configCurves(grid) : stageCurves(timed);
  const stages = staged ? curves.map(({ stage }) => stage) : timed;
  // Stages that are drawn together must be thinned alike.
  const shareOf = (stage: Figures): number =>
    Math.min(
      1,
      staged ? SAMPLES_READ / stages.length / stage.latency_ms.count : SAMPLES_READ / report.latency_ms.count,
    );
  const read = readTimings(db, new Map(stages.map((stage) => [stage.stage, shareOf(stage)])));
  const figures = TIMINGS.map(([name, timing]) => {
    const plotted = plottedOf(timing, stages, read, bounds);
    if (plotted.count < 2) return null;
    const chart = staged ? cumulativeChart(plotted, curves) : histogram(plotted, stages, report);
    return figure(timing === 'latency' ? heading : name, chart);
  });
  const drawn = [...read.values()].reduce((sum, { length }) => sum + length, 0);
  const total = stages.reduce((sum, { latency_ms }) => sum + latency_ms.count, 0);
  const notes = [
    `The charts show the ${staged ? 'cumulative ' : ''}share of completed ${noun}s.`,
    grid
      ? [' Each line is the stage by which a configuration is ranked.', leadersNote(grid)]
      : timed.length > stages.length && ` Only the ${stages.length} largest of ${timed.length} stages are drawn.`,
    stages.some((stage) => shareOf(stage) < 1) &&
      ` The charts are drawn from ${formatInteger(drawn)} of ${formatInteger(total)} ${noun}s, spread over the session. The percentiles cover all of them.`,
  ];
  return section(heading, [sideBySide(figures), !staged && timingTable(report)], notes);
}

function plottedOf(
  timing: Plotted['timing'],
  stages: StageFigures[],
  read: Map<number, Timings[]>,
  bounds: Bound[],
): Plotted {
  const known = stages.map((stage) => stage[`${timing}_ms`]).filter(({ count }) => count > 0);
  const min = Math.min(...known.map((each) => each.min ?? 0));
  const max = Math.max(...known.map((each) => each.max ?? 0));
  return {
    timing,
    min,
    max,
    count: known.reduce((sum, each) => sum + each.count, 0),
    limits: limitsOn(timing, bounds).filter(({ at }) => at >= min && at <= max),
    valuesOf: ({ stage }) => (read.get(stage) ?? []).flatMap((each) => each[`${timing}Ms`] ?? []),
  };
}

function cumulativeChart({ min, max, limits, valuesOf }: Plotted, curves: Curve[]): SeriesChart {
  const [x, xs] = binned(min, max, CUMULATIVE_BINS);
  const y: Axis = { unit: 'percent', range: [0, 100] };
  const series = curves.map(
    ({ stage, ...key }): Series => ({ ...key, shape: 'line', values: cumulative(percentPerBin(valuesOf(stage), xs)) }),
  );
  return { kind: 'series', x, y, xs, series, legend: 'shared', overlay: { rules: limits, bands: [] } };
}

function histogram(
  { timing, min, max, count, limits, valuesOf }: Plotted,
  stages: StageFigures[],
  report: Report,
): SeriesChart {
  const [x, xs] = binned(min, max, Math.min(HISTOGRAM_BINS, 4 + Math.ceil(count / 2)));
  const { p50, p99 } = report[`${timing}_ms`];
  const percentiles = Object.entries({ p50, p99 }).flatMap(([label, at]): Rule[] =>
    at === null ? [] : [{ label, at, colour: 'dim' }],
  );
  const rules = [...percentiles, ...limits].sort((a, b) => a.at - b.at);
  const values = [...percentPerBin(stages.flatMap(valuesOf), xs), 0];
  const series: Series[] = [{ label: `of ${nounOf(report)}s`, colour: 'blue', shape: 'steps', values }];
  return { kind: 'series', x, y: { unit: 'percent' }, xs, series, legend: 'none', overlay: { rules, bands: [] } };
}

function stageCurves(timed: StageFigures[]): Curve[] {
  return byLevel(largest(timed, STAGES_DRAWN)).map((stage, index, all) => ({
    stage,
    label: `${stage.stage}: ${describeLoad(stage.load)}`,
    colour: index / Math.max(1, all.length - 1),
  }));
}

function configCurves(grid: Grid): Curve[] {
  return leaders(grid).flatMap(({ rankedStage: stage, label, colour }) =>
    stage?.latency_ms.count ? { stage, label: `${label}, ${describeLoad(stage.load)}`, colour } : [],
  );
}

function readTimings(db: Db, shareByStage: Map<number, number>): Map<number, Timings[]> {
  const read = new Map([...shareByStage.keys()].map((stage): [number, Timings[]] => [stage, []]));
  if (read.size === 0) return read;
  const thresholds = [...shareByStage].map(([stage, share]) => `WHEN ${stage} THEN ${Math.ceil(share * 2 ** 32)}`);
  // Multiples of the golden ratio spread evenly. Taking every n-th sample would alias with a repeating dataset.
  const query = `SELECT * FROM attempts a NOT INDEXED WHERE sample >= 0 AND status = 'completed' AND NOT disturbed
      AND sample * 2654435761 % 4294967296 < CASE stage ${thresholds.join(' ')} END
      AND NOT EXISTS (SELECT 1 FROM attempts WHERE sample = a.sample AND attempt > a.attempt)`;
  for (const row of db.prepare(query).iterate() as Iterable<AttemptRow>)
    read.get(row.stage)?.push(sampleTimings({ ...row, chunk_ms: doublesOf(row.chunk_ms) }));
  return read;
}

/** Returns an axis and its bin edges. The axis is logarithmic if the values span more than a factor of ten. */
function binned(min: number, max: number, count: number): [Axis, number[]] {
  const log = min > 0 && max > 10 * min;
  const margin = Math.max((max - min) / 50, max / 500, 0.001);
  const [low, high] = log ? [min / 1.05, max * 1.05] : [Math.max(0, min - margin), max + margin];
  const edge = (part: number): number => (log ? low * (high / low) ** part : low + (high - low) * part);
  return [
    { unit: 'ms', log, range: [low, high] },
    Array.from({ length: count + 1 }, (_, index) => edge(index / count)),
  ];
}

function percentPerBin(values: number[], edges: number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  let taken = 0;
  return values.length === 0
    ? []
    : edges.slice(1).map((edge) => {
        const before = taken;
        while ((sorted[taken] ?? Number.POSITIVE_INFINITY) <= edge) taken++;
        return (100 * (taken - before)) / sorted.length;
      });
}

function cumulative(parts: number[]): (number | null)[] {
  let sum = 0;
  const sums = [0, ...parts].map((part) => {
    sum += part;
    return roundToDigits(sum, 4);
  });
  return parts.length === 0 ? Array(CUMULATIVE_BINS + 1).fill(null) : sums;
}
