import { plansTimes } from '../../../engine/metrics/slo.js';
import { describeLoad } from '../../../engine/protocol/load.js';
import {
  latencyName,
  loadVaries,
  type MaxLoad,
  maxLoadNotes,
  nounOf,
  type Report,
  reportRate,
  type SloFigures,
  type StageFigures,
  unknownGateCause,
} from '../../../engine/protocol/report.js';
import { becauseIn, describeMisses, reportedCauses, stageTimings } from '../../../engine/protocol/slo-words.js';
import { formatFixed, formatInteger, formatLatency, formatShare, UNKNOWN } from '../../../engine/util/format.js';
import { type Column, figure, labelled, seeInSummary, table } from './table.js';

const TIMING_RANKS: Record<string, number> = { 'latency p50': 3, 'TTFT p50': 4, 'TPOT p50': 5, 'TTFT p99': 6 };
const OTHER_TIMING_RANK = 8;

/** The timings that the SLO bounds and its verdict are printed at any width. */
export function stageTable(report: Report, width?: number): string {
  const { stages } = report;
  const noun = nounOf(report);
  const { unit, scaled } = reportRate(report);
  const columns: Column<StageFigures>[] = [
    {
      title: 'Stage',
      cell: ({ stage, load, skipped }) => `${stage} ${describeLoad(load)}${skipped ? ', skipped' : ''}`,
      wrapTo: 18,
    },
    figure('done', 9, ({ samples }) => formatInteger(samples.completed)),
    figure('failed', 2, ({ samples }) => (report.samples.failed > 0 ? formatInteger(samples.failed) : UNKNOWN)),
    figure(`${noun}s/${unit}`, 1, ({ throughput }) => formatFixed(scaled(throughput.samples_per_s))),
    figure('tok/s', 2, ({ throughput }) => formatFixed(throughput.output_tokens_per_s)),
    ...stageTimings(report).map(({ title, bounded, ...timing }) =>
      figure<StageFigures>(
        title.replace('latency', latencyName(report)),
        bounded ? 0 : (TIMING_RANKS[title] ?? OTHER_TIMING_RANK),
        (stage) => formatLatency(stage[`${timing.figure}_ms`][timing.at]),
      ),
    ),
    figure('cache hits', 7, ({ tokens }) => formatShare(tokens.cache_hit_rate ?? null)),
    figure('goodput/s', 7, ({ throughput }) => formatFixed(throughput.goodput_per_s)),
    figure('within', 2, ({ slo }) => formatShare(slo?.attainment ?? null)),
    { title: 'SLO', cell: stageVerdict },
    {
      cell: (stage) => (stageVerdict(stage) === 'missed' ? `because of ${reportedCauses(stage, noun)}` : ''),
      wrapTo: 24,
    },
  ];
  const bounded = (column: Column<StageFigures>): boolean => column.right === true && !column.rank;
  const known = columns.filter(
    (column) => bounded(column) || stages.some((stage) => ![UNKNOWN, ''].includes(column.cell(stage))),
  );
  return table(stages, known, { width, rest: seeInSummary });
}

function stageVerdict({ slo }: StageFigures): string {
  if (slo === null || slo.attainment === null) return UNKNOWN;
  return slo.met ? 'met' : 'missed';
}

export function sloSummary(report: Report): string {
  const { slo, max_load, throughput, stages } = report;
  if (slo === null) return '';
  const noun = nounOf(report);
  const bounds = [
    'SLO',
    slo.bounds.join(', ') +
      (slo.required_attainment === null ? '' : ` for ${formatShare(slo.required_attainment)} of ${noun}s`),
  ];
  if (max_load !== null) return labelled([bounds, ['Max load', describeMax(report, max_load)]]);
  if (loadVaries(report) && slo.passed) return labelled([bounds]);
  const goodput =
    throughput.goodput_per_s === null ? '' : `; goodput ${formatFixed(throughput.goodput_per_s)} ${noun}s/s`;
  const clock = stages.some(({ load }) => plansTimes(load)) ? ', counting their schedule lag' : '';
  const missedIn = stages.filter((stage) => stage.slo?.met === false && stage.slo.attainment !== null);
  if (loadVaries(report)) return labelled([bounds, ['MISSED', describeMisses(missedIn, noun).join(' ')]]);
  const within = `${formatShare(slo.attainment)} of ${noun}s were within it${clock}${goodput}`;
  return labelled([
    bounds,
    slo.met ? ['Met', within] : ['MISSED', `because of ${reportedCauses(report, noun)}; ${within}`],
    ...slo.gates.map((gate) => gateRow(gate, report)),
  ]);
}

function gateRow({ bound, value_ms, met }: SloFigures['gates'][number], report: Report): string[] {
  return [
    'Gate',
    `${bound} ${met ? 'met' : 'MISSED'}: ${value_ms === null ? unknownGateCause(bound, report) : formatLatency(value_ms)}`,
  ];
}

function describeMax(report: Report, found: MaxLoad): string {
  const { knob, value, stage, missed_value, missed_stage } = found;
  const named = (level: number): string => (knob === 'rate' ? `${level} ${nounOf(report)}s/s` : `concurrency ${level}`);
  const missed =
    missed_value === null
      ? null
      : `${named(missed_value)} missed the SLO (stage ${missed_stage})${becauseIn(report, missed_stage)}`;
  const met = value === null ? 'none found' : `${named(value)} (stage ${stage})`;
  return [met, missed, ...maxLoadNotes(found, report.warnings)].filter(Boolean).join('; ');
}
