import { plansTimes } from '../../../engine/metrics/slo.js';
import { unitName } from '../../../engine/protocol/config-words.js';
import { type GroupRow, groupRows, groupTitle } from '../../../engine/protocol/group-words.js';
import { describeLoad } from '../../../engine/protocol/load.js';
import {
  loadVaries,
  nounOf,
  type Part,
  type Report,
  type SloFigures,
  type StageFigures,
} from '../../../engine/protocol/report.js';
import { latencyName, reportRate, unknownGateCause } from '../../../engine/protocol/report-words.js';
import {
  describeAttainment,
  describeMaxLoad,
  describeMisses,
  reportedCauses,
  stageTimings,
} from '../../../engine/protocol/slo-words.js';
import { formatFixed, formatInteger, formatLatency, formatShare, UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { efficiencyColumns } from './summary-grid.js';
import { type Column, figure, labelled, seeInSummary, table } from './table.js';

const TIMING_RANKS: Record<string, number> = { 'latency p50': 3, 'TTFT p50': 4, 'TPOT p50': 5, 'TTFT p99': 6 };
const OTHER_TIMING_RANK = 8;
const GROUP_ROWS_SHOWN = 40;
const GRID_STAGES_SHOWN = 40;
/** Groups differ in their timings and cache hits, while their rates mostly follow the dataset. */
const GROUP_RANKS: Record<string, number> = {
  done: 1,
  'TTFT p50': 1,
  'cache hits': 1,
  within: 1,
  'requests/s': 5,
  'tok/s': 7,
};

export function stageTable(report: Report, width?: number): string {
  const name: Column<StageFigures> = { title: 'Stage', cell: stageName, wrapTo: 18 };
  const { stages, configs = [], best } = report;
  if (configs.length === 0) return partTable(report, stages, [name], { width });
  const names = [figure<StageFigures>('Config', 0, ({ config }) => String(config)), name];
  if (stages.length <= GRID_STAGES_SHOWN) return partTable(report, stages, names, { width });
  const own = stages.filter(({ config }) => config === best?.config);
  const rest = `… and ${formatInteger(stages.length - own.length)} stages of other configurations in: benchtop report --format csv`;
  return [partTable(report, own, names, { width }), rest].filter(Boolean).join('\n');
}

export function groupTable(report: Report): string {
  const rows = groupRows(report);
  const names: Column<GroupRow>[] = [
    { title: 'Stage', cell: ({ stage }) => (stage ? stageName(stage) : ''), wrapTo: 18 },
    { title: oneLine(groupTitle(report), 24), cell: ({ group }) => group, wrapTo: 18 },
  ];
  const shown = partTable(report, rows.slice(0, GROUP_ROWS_SHOWN), names, { ranks: GROUP_RANKS });
  const more = rows.length - GROUP_ROWS_SHOWN;
  return more > 0 ? `${shown}\n… and ${more} more in result_summary.json` : shown;
}

function stageName({ stage, load, skipped, superseded }: StageFigures): string {
  return `${stage} ${describeLoad(load)}${skipped ? ', skipped' : superseded ? ', run again later' : ''}`;
}

/** The timings that the SLO bounds and its verdict are printed at any width. */
function partTable<Row extends Part & Pick<StageFigures, 'efficiency'>>(
  report: Report,
  parts: Row[],
  names: Column<Row>[],
  { width, ranks = {} }: { width?: number; ranks?: Record<string, number> },
): string {
  const noun = nounOf(report);
  const { unit, scaled } = reportRate(report);
  const columns: Column<Row>[] = [
    ...names,
    figure('done', 9, ({ samples }) => formatInteger(samples.completed)),
    figure('failed', 2, ({ samples }) => (report.samples.failed > 0 ? formatInteger(samples.failed) : UNKNOWN)),
    figure(`${noun}s/${unit}`, 1, ({ throughput }) => formatFixed(scaled(throughput.samples_per_s))),
    figure('tok/s', 2, ({ throughput }) => formatFixed(throughput.output_tokens_per_s)),
    figure('inputs/s', 2, ({ throughput }) => formatFixed(throughput.inputs_per_s ?? null)),
    figure('input tok/s', report.throughput.inputs_per_s ? 2 : 11, ({ throughput }) =>
      formatFixed(throughput.input_tokens_per_s ?? null),
    ),
    ...efficiencyColumns<Row>(unitName(report.stages[0]?.efficiency), ({ efficiency }) => efficiency, 10),
    ...stageTimings(report).map(({ title, bounded, ...timing }) =>
      figure<Row>(
        title.replace('latency', latencyName(report)),
        bounded ? 0 : (TIMING_RANKS[title] ?? OTHER_TIMING_RANK),
        (part) => formatLatency(part[`${timing.figure}_ms`][timing.at]),
      ),
    ),
    figure('cache hits', 4, ({ tokens }) => formatShare(tokens.cache_hit_rate ?? null)),
    figure('goodput/s', 7, ({ throughput }) => formatFixed(throughput.goodput_per_s)),
    figure('within', 2, ({ slo }) => formatShare(slo?.attainment ?? null)),
    { title: 'SLO', cell: verdictOf },
    {
      cell: (part) => (verdictOf(part) === 'missed' ? `because of ${reportedCauses(part, noun)}` : ''),
      wrapTo: 24,
    },
  ];
  const bounded = (column: Column<Row>): boolean => column.right === true && !column.rank;
  const known = columns.filter(
    (column) => bounded(column) || parts.some((part) => ![UNKNOWN, ''].includes(column.cell(part))),
  );
  const ranked = known.map((column) => ({
    ...column,
    rank: column.rank && (ranks[column.title ?? ''] ?? column.rank),
  }));
  return table(parts, ranked, { width, rest: seeInSummary });
}

function verdictOf({ slo }: Part): string {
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
  if (max_load !== null) {
    const { label, text } = describeMaxLoad(report, max_load);
    return labelled([bounds, [label, text]]);
  }
  // A grid's table and its winner say which configurations met the SLO.
  if (report.configs?.length) return labelled([bounds]);
  if (loadVaries(report) && slo.passed) return labelled([bounds]);
  const goodput =
    throughput.goodput_per_s === null ? '' : `; goodput ${formatFixed(throughput.goodput_per_s)} ${noun}s/s`;
  const clock = stages.some(({ load }) => plansTimes(load)) ? ', counting their schedule lag' : '';
  const missedIn = stages.filter((stage) => stage.slo?.met === false && stage.slo.attainment !== null);
  if (loadVaries(report)) return labelled([bounds, ['MISSED', describeMisses(missedIn, noun).join(' ')]]);
  const within = `${describeAttainment(report)}${clock}${goodput}`;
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
