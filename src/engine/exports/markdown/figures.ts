import { describeParams, formatCost, unitName } from '../../protocol/config-words.js';
import { type GroupRow, groupRows, groupTitle } from '../../protocol/group-words.js';
import { isClosedLoop } from '../../protocol/load.js';
import {
  batchTokenRate,
  type Distribution,
  type Efficiency,
  nounOf,
  type Part,
  type Report,
  type StageFigures,
} from '../../protocol/report.js';
import { latencyName, reportRate } from '../../protocol/report-words.js';
import { stageTimings } from '../../protocol/slo-words.js';
import { formatFixed, formatInteger, formatLatency, formatShare, UNKNOWN } from '../../util/format.js';
import { codeInTable } from '../../util/markdown.js';
import { capitalized } from '../../util/text.js';
import { configOfStage, metSlo, stageLabel } from '../common/stage-facts.js';
import { type Column, table } from './table.js';

type Timing = [name: string, values: Distribution];

export function timingTable(report: Report): string {
  const timings: Timing[] = [
    ['TTFT', report.ttft_ms],
    ['TPOT', report.tpot_ms],
    ['ITL', report.itl_ms],
    [capitalized(latencyName(report)), report.latency_ms],
  ];
  if (report.stages.some(({ load }) => !isClosedLoop(load))) timings.push(['Schedule lag', report.schedule_lag_ms]);
  return table(
    timings.filter(([, { count }]) => count > 0),
    [
      { title: 'Timing', text: true, cell: ([name]) => name },
      ...(['mean', 'p50', 'p90', 'p99', 'max'] as const).map(
        (at): Column<Timing> => ({ title: at, cell: ([, values]) => formatLatency(values[at]) }),
      ),
      { title: 'count', cell: ([, { count }]) => formatInteger(count) },
    ],
  );
}

export function stageTable(report: Report): string {
  const unit = unitName(report.stages[0]?.efficiency);
  const efficiency = efficiencyColumns<StageFigures>(unit, (stage) => stage.efficiency);
  const columns = [...stageNames<StageFigures>(report, (stage) => stage), ...partColumns(report, efficiency)];
  return table(report.stages, columns, '`benchtop report --format csv`');
}

export function groupTable(report: Report): string {
  return table(groupRows(report), [
    ...stageNames<GroupRow>(report, ({ stage }) => stage),
    { title: codeInTable(groupTitle(report)), text: true, cell: ({ group }) => codeInTable(group) },
    ...partColumns<GroupRow>(report, []),
  ]);
}

export function efficiencyColumns<Row>(unit: string, of: (row: Row) => Efficiency | null | undefined): Column<Row>[] {
  const hasOutput = (row: Row): boolean => typeof of(row)?.cost_per_million_output_tokens === 'number';
  return [
    { title: 'tok/s per user', cell: (row) => formatFixed(of(row)?.output_tokens_per_s_per_user ?? null) },
    { title: `tok/s per ${unit}`, cell: (row) => formatFixed(of(row)?.output_tokens_per_s_per_gpu ?? null) },
    { title: 'cost per 1M output tokens', cell: (row) => formatCost(of(row)?.cost_per_million_output_tokens ?? null) },
    {
      title: 'cost per 1M tokens',
      cell: (row) => formatCost(hasOutput(row) ? null : (of(row)?.cost_per_million_tokens ?? null)),
    },
  ];
}

function stageNames<Row>(report: Report, of: (row: Row) => StageFigures | undefined): Column<Row>[] {
  const column = (title: string, name: (stage: StageFigures) => string): Column<Row> => ({
    title,
    text: true,
    cell: (row) => {
      const stage = of(row);
      return stage ? name(stage) : UNKNOWN;
    },
  });
  return [
    column('Stage', stageLabel),
    column('Configuration', (stage) => codeInTable(describeParams(configOfStage(report, stage)?.params ?? {}))),
  ];
}

function partColumns<Row extends Part>(report: Report, efficiency: Column<Row>[]): Column<Row>[] {
  const { unit, scaled } = reportRate(report);
  return [
    { title: 'done', cell: ({ samples }) => formatInteger(samples.completed) },
    { title: 'failed', cell: ({ samples }) => formatInteger(report.samples.failed > 0 ? samples.failed : null) },
    { title: `${nounOf(report)}s/${unit}`, cell: ({ throughput }) => formatFixed(scaled(throughput.samples_per_s)) },
    { title: 'tok/s', cell: ({ throughput }) => formatFixed(throughput.output_tokens_per_s) },
    { title: 'inputs/s', cell: ({ throughput }) => formatFixed(throughput.inputs_per_s ?? null) },
    { title: 'input tok/s', cell: ({ throughput }) => formatFixed(batchTokenRate(throughput)) },
    ...efficiency,
    ...stageTimings(report).map(
      ({ title, figure, at }): Column<Row> => ({
        title: title.replace('latency', latencyName(report)),
        cell: (part) => formatLatency(part[`${figure}_ms`][at]),
      }),
    ),
    { title: 'cache hits', cell: ({ tokens }) => formatShare(tokens.cache_hit_rate ?? null) },
    { title: 'goodput/s', cell: ({ throughput }) => formatFixed(throughput.goodput_per_s) },
    { title: 'within', cell: ({ slo }) => formatShare(slo?.attainment ?? null) },
    {
      title: 'SLO',
      text: true,
      cell: (part) => (metSlo(part) === null ? UNKNOWN : metSlo(part) ? 'met' : '**missed**'),
    },
  ];
}
