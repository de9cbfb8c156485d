// The terminal's summary and the Markdown export lay out the same columns.

import type { RankMetric } from '../protocol/figure-keys.js';
import { describeLoad } from '../protocol/load.js';
import {
  type ConfigPoint,
  type Efficiency,
  type FiguresWithSlo,
  nounOf,
  type Report,
  type StageFigures,
} from '../protocol/report.js';
import { formatFixed, formatInteger, formatLatency, formatShare, UNKNOWN } from '../util/format.js';
import { configState, formatCost, formatRankValue, mainCost, rankTitle, unitName, unitOf } from '../wording/config.js';
import { latencyName, reportRate } from '../wording/report.js';
import { metSlo, stageTimings } from '../wording/slo.js';

const TIMING_RANKS: Record<string, number> = { 'latency p50': 3, 'TTFT p50': 4, 'TPOT p50': 5, 'TTFT p99': 6 };
const OTHER_TIMING_RANK = 8;

/** A column that holds none of the user's text. */
export interface ReportColumn<Row> {
  title: string;
  cell(row: Row): string;
  /** A narrow table keeps the columns with the lowest ranks, and always those of rank 0. */
  rank: number;
  right: boolean;
}

export type PartRow = FiguresWithSlo & Pick<StageFigures, 'efficiency'>;

/** Returns the figures of stages or groups. The timings that the SLO bounds and its verdict have rank 0. */
export function partColumns(report: Report): ReportColumn<PartRow>[] {
  const { unit, scaled } = reportRate(report);
  return [
    figure('done', 9, ({ samples }) => formatInteger(samples.completed)),
    figure('failed', 2, ({ samples }) => (report.samples.failed > 0 ? formatInteger(samples.failed) : UNKNOWN)),
    figure(`${nounOf(report)}s/${unit}`, 1, ({ throughput }) => formatFixed(scaled(throughput.samples_per_s))),
    figure('tok/s', 2, ({ throughput }) => formatFixed(throughput.output_tokens_per_s)),
    figure('inputs/s', 2, ({ throughput }) => formatFixed(throughput.inputs_per_s ?? null)),
    figure('input tok/s', report.throughput.inputs_per_s ? 2 : 11, ({ throughput }) =>
      formatFixed(throughput.input_tokens_per_s ?? null),
    ),
    ...efficiencyColumns<PartRow>(unitName(report.stages[0]?.efficiency), ({ efficiency }) => efficiency, 10),
    ...stageTimings(report).map(({ title, bounded, ...timing }) =>
      figure<PartRow>(
        title.replace('latency', latencyName(report)),
        bounded ? 0 : (TIMING_RANKS[title] ?? OTHER_TIMING_RANK),
        (part) => formatLatency(part[`${timing.figure}_ms`][timing.at]),
      ),
    ),
    figure('cache hits', 4, ({ tokens }) => formatShare(tokens.cache_hit_rate ?? null)),
    figure('goodput/s', 7, ({ throughput }) => formatFixed(throughput.goodput_per_s)),
    figure('within', 2, ({ slo }) => formatShare(slo?.attainment ?? null)),
    words('SLO', 0, (part) => (metSlo(part) === null ? UNKNOWN : metSlo(part) ? 'met' : 'missed')),
  ];
}

/** Returns the columns that follow a configuration's rank and name. */
export function rankingColumns(configs: readonly ConfigPoint[], metric: RankMetric): ReportColumn<ConfigPoint>[] {
  const unit = unitOf(configs);
  const same: Partial<Record<RankMetric, string>> = {
    cost: 'cost/1M',
    tokens_per_user: 'tok/s/user',
    output_tokens_per_s: `tok/s/${unit}`,
  };
  return [
    figure(rankTitle(metric, unit), 0, ({ result }) => formatRankValue(metric, result?.value ?? null)),
    words('at', 2, ({ result }) => (result ? describeLoad(result.load) : UNKNOWN)),
    ...efficiencyColumns<ConfigPoint>(unit, ({ result }) => result?.efficiency, 3).filter(
      ({ title }) => title !== same[metric],
    ),
    figure('start-up', 4, ({ ready_s }) => formatLatency(ready_s === null ? null : 1000 * ready_s)),
    words('outcome', 0, configState),
  ];
}

/** The cost is known only if the user asked for it, so it outranks the rates. */
function efficiencyColumns<Row>(
  unit: string,
  of: (row: Row) => Efficiency | null | undefined,
  rank: number,
): ReportColumn<Row>[] {
  return [
    figure('tok/s/user', rank, (row) => formatFixed(of(row)?.output_tokens_per_s_per_user ?? null)),
    figure(`tok/s/${unit}`, rank, (row) => formatFixed(of(row)?.output_tokens_per_s_per_gpu ?? null)),
    figure('cost/1M', 1, (row) => formatCost(mainCost(of(row)))),
  ];
}

function figure<Row>(title: string, rank: number, cell: (row: Row) => string): ReportColumn<Row> {
  return { title, rank, cell, right: true };
}

function words<Row>(title: string, rank: number, cell: (row: Row) => string): ReportColumn<Row> {
  return { title, rank, cell, right: false };
}
