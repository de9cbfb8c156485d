import { plansTimes } from '../../../engine/metrics/slo.js';
import { describeLoad } from '../../../engine/protocol/load.js';
import {
  loadVaries,
  type MaxLoad,
  maxLoadNotes,
  nounOf,
  type Report,
  type SloFigures,
  unknownGateCause,
} from '../../../engine/protocol/report.js';
import { formatFixed, formatInteger, formatLatency, formatShare, UNKNOWN } from '../../../engine/util/format.js';
import { table } from './print.js';

export function stageTable(report: Report): string {
  const { stages } = report;

  const columns: [string, (stage: Report['stages'][number]) => string][] = [
    ['Stage', ({ stage, load, skipped }) => `${stage} ${describeLoad(load)}${skipped ? ', skipped' : ''}`],
    ['done', ({ samples }) => formatInteger(samples.completed)],
    ['failed', ({ samples }) => (report.samples.failed > 0 ? formatInteger(samples.failed) : UNKNOWN)],
    [`${nounOf(report)}s/s`, ({ throughput }) => formatFixed(throughput.samples_per_s)],
    ['tok/s', ({ throughput }) => formatFixed(throughput.output_tokens_per_s)],
    ['TTFT p50', ({ ttft_ms }) => formatLatency(ttft_ms.p50)],
    ['p99', ({ ttft_ms }) => formatLatency(ttft_ms.p99)],
    ['TPOT p50', ({ tpot_ms }) => formatLatency(tpot_ms.p50)],
    ['latency p50', ({ latency_ms }) => formatLatency(latency_ms.p50)],
    ['p99', ({ latency_ms }) => formatLatency(latency_ms.p99)],
    ['goodput/s', ({ throughput }) => formatFixed(throughput.goodput_per_s)],
    [
      'SLO',
      ({ slo }) => (slo === null ? UNKNOWN : `${slo.met ? 'met' : 'missed'}, ${formatShare(slo.attainment)} within`),
    ],
  ];
  const known = columns.filter(([, cell]) => stages.some((stage) => cell(stage) !== UNKNOWN));
  return table([known.map(([title]) => title), ...stages.map((stage) => known.map(([, cell]) => cell(stage)))], 1);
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
  if (max_load !== null) return table([bounds, ['Max load', describeMax(report, max_load)]]);
  if (loadVaries(report) && slo.passed) return table([bounds]);
  const goodput =
    throughput.goodput_per_s === null ? '' : `; goodput ${formatFixed(throughput.goodput_per_s)} ${noun}s/s`;
  const clock = stages.some(({ load }) => plansTimes(load)) ? ', counting their schedule lag' : '';
  const missedIn = stages.filter((stage) => stage.slo?.met === false).map(({ stage }) => stage);
  if (loadVaries(report)) return table([bounds, ['MISSED', `in stage ${missedIn.join(', ')}`]]);
  return table([
    bounds,
    [slo.met ? 'Met' : 'MISSED', `${formatShare(slo.attainment)} of ${noun}s were within it${clock}${goodput}`],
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
  const missed = missed_value === null ? null : `${named(missed_value)} missed the SLO (stage ${missed_stage})`;
  const met = value === null ? 'none found' : `${named(value)} (stage ${stage})`;
  return [met, missed, ...maxLoadNotes(found, report.warnings)].filter(Boolean).join('; ');
}
