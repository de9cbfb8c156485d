import { groupRows, groupTitle } from '../../protocol/group-words.js';
import { describeLoad, isClosedLoop } from '../../protocol/load.js';
import {
  batchTokenRate,
  type Distribution,
  type Figures,
  loadVaries,
  nounOf,
  type Part,
  type Report,
  type StageFigures,
} from '../../protocol/report.js';
import { latencyName, reportRate } from '../../protocol/report-words.js';
import { FILES } from '../../protocol/session-folder.js';
import { reportedCauses, stageTimings } from '../../protocol/slo-words.js';
import { formatShare, roundToDigits, UNKNOWN } from '../../util/format.js';
import { capitalized } from '../../util/text.js';
import { format } from './chart.js';
import { type Column, type HtmlContent, html, moreInFile, section, table } from './markup.js';
import { verdict } from './summary.js';

const ROWS_SHOWN = 100;
const GROUP_ROWS_SHOWN = 500;

export function timingTable(report: Report, figures: Figures = report): HtmlContent {
  const named = Object.entries({
    TTFT: figures.ttft_ms,
    TPOT: figures.tpot_ms,
    ITL: figures.itl_ms,
    [capitalized(latencyName(report))]: figures.latency_ms,
    ...(report.stages.some(({ load }) => !isClosedLoop(load)) && { 'Schedule lag': figures.schedule_lag_ms }),
  });
  const keys = ['mean', 'min', 'p50', 'p90', 'p95', 'p99', 'max'] as const;
  return table(
    named.filter(([, { count }]) => count > 0),
    [
      ['', ([name]) => name, 'text'],
      ...keys.map((key): Column<[string, Distribution]> => [key, ([, values]) => format(values[key], 'ms')]),
      ['count', ([, { count }]) => format(count)],
    ],
  );
}

export function stages(report: Report): HtmlContent {
  if (report.stages.length < 2) return null;
  const shown = report.stages.slice(0, ROWS_SHOWN);
  return section('Stages', [
    table<StageFigures>(shown, [
      ['Stage', stageName, 'text'],
      ...partColumns(report),
      [
        'limited by',
        ({ bottleneck }) =>
          bottleneck
            ? html`<span title="${bottleneck.message}">${bottleneck.kind.replaceAll('_', ' ')}</span>`
            : UNKNOWN,
        'text',
      ],
    ]),
    moreInFile(report.stages.length, ROWS_SHOWN, FILES.summary),
  ]);
}

export function groups(report: Report): HtmlContent {
  const rows = groupRows(report);
  return section('Groups', [
    table(rows.slice(0, GROUP_ROWS_SHOWN), [
      ['Stage', ({ stage }) => (stage ? stageName(stage) : UNKNOWN), 'text'],
      [groupTitle(report), ({ group }) => html`<bdi>${group}</bdi>`, 'text'],
      ...partColumns(report),
    ]),
    moreInFile(rows.length, GROUP_ROWS_SHOWN, FILES.summary),
    !loadVaries(report) &&
      rows.map(
        (row) =>
          row.latency_ms.count > 0 &&
          html`<details><summary><span>All timings of</span><b><bdi>${row.group}</bdi></b></summary>${timingTable(report, row)}</details>\n`,
      ),
  ]);
}

function stageName({ stage, load, skipped }: StageFigures): HtmlContent {
  return html`<span class="dim">${stage}</span> ${describeLoad(load)}${skipped && ', skipped'}`;
}

function partColumns(report: Report): Column<Part>[] {
  const { unit, scaled } = reportRate(report);
  const timings = stageTimings(report).map(
    ({ title, figure, at }): Column<Part> => [
      title.replace('latency', latencyName(report)),
      (part) => format(part[`${figure}_ms`][at], 'ms'),
    ],
  );
  return [
    ['done', ({ samples }) => format(samples.completed)],
    ['failed', ({ samples }) => (report.samples.failed > 0 ? format(samples.failed) : UNKNOWN)],
    [`${nounOf(report)}s/${unit}`, ({ throughput }) => format(scaled(throughput.samples_per_s))],
    ['tokens/s', ({ throughput }) => format(throughput.output_tokens_per_s)],
    ['inputs/s', ({ throughput }) => format(throughput.inputs_per_s ?? null)],
    ['input tokens/s', ({ throughput }) => format(batchTokenRate(throughput))],
    ...timings,
    ['cache hits', ({ tokens }) => formatShare(tokens.cache_hit_rate ?? null)],
    ['goodput/s', ({ throughput }) => format(throughput.goodput_per_s)],
    [
      'SLO',
      ({ slo }) =>
        slo === null || slo.attainment === null ? UNKNOWN : [formatShare(slo.attainment), ' ', verdict(slo.met)],
    ],
    [
      'missed because of',
      (part) =>
        part.slo?.met === false && part.slo.attainment !== null ? reportedCauses(part, nounOf(report)) : UNKNOWN,
      'text',
    ],
  ];
}

export function failures({ errors }: Report): HtmlContent {
  return section('Failures', [
    table(errors.slice(0, ROWS_SHOWN), [
      ['Kind', ({ kind }) => html`<code>${kind}</code>`, 'text'],
      ['count', ({ count }) => format(count)],
      ['example', ({ example }) => example, 'prose'],
    ]),
    moreInFile(errors.length, ROWS_SHOWN, FILES.summary),
  ]);
}

export function hardware({ gpus, servers, simulated }: Report): HtmlContent {
  const withUnit = (value: number | null, unit: string): string =>
    value === null ? UNKNOWN : `${format(value)} ${unit}`;
  return [
    section(
      simulated ? 'Simulated GPUs' : "This host's GPUs",
      table(gpus, [
        ['GPU', ({ gpu_id, name }) => html`<span class="dim">${gpu_id}</span> ${name}`, 'text'],
        ['workers', ({ workers }) => workers.join(', ') || UNKNOWN, 'text'],
        ['mean util', (gpu) => format(gpu.mean_util_percent, 'percent')],
        ['peak util', (gpu) => format(gpu.peak_util_percent, 'percent')],
        ['peak memory', (gpu) => format(gpu.peak_memory_used_mb, 'mib')],
        ['total memory', (gpu) => format(gpu.memory_total_mb, 'mib')],
        ['mean power', (gpu) => withUnit(gpu.mean_power_w, 'W')],
        ['peak temperature', (gpu) => withUnit(gpu.peak_temperature_c, '°C')],
      ]),
    ),
    section(
      'Server load',
      table(servers, [
        ['Server', ({ worker }) => worker, 'text'],
        ['mean waiting', (server) => format(server.mean_waiting)],
        ['peak waiting', (server) => format(server.peak_waiting)],
        ['mean running', (server) => format(server.mean_running)],
        ['peak running', (server) => format(server.peak_running)],
        ['peak KV cache', (server) => format(server.peak_kv_cache_percent, 'percent')],
        ['cache hits', (server) => formatShare(server.cache_hit_rate ?? null)],
      ]),
    ),
  ];
}

export function metrics(report: Report): HtmlContent {
  const pairs = (dimensions: object): string =>
    Object.entries(dimensions)
      .map((pair) => pair.join('='))
      .join(' ');
  return section('Metrics', [
    table(report.metrics.slice(0, ROWS_SHOWN), [
      ['Metric', ({ name, dimensions }) => html`${name} <span class="dim">${pairs(dimensions)}</span>`, 'prose'],
      ['unit', ({ unit }) => unit || UNKNOWN, 'text'],
      ['mean', ({ mean }) => exactValue(mean)],
      ['min', ({ min }) => exactValue(min)],
      ['max', ({ max }) => exactValue(max)],
      ['last', ({ last }) => exactValue(last)],
      ['count', ({ count, non_finite }) => format(count) + (non_finite > 0 ? ` + ${format(non_finite)} nan` : '')],
    ]),
    moreInFile(report.metrics.length, ROWS_SHOWN, FILES.summary),
  ]);
}

/** Values of a user's metric may differ only in a late digit. */
export function exactValue(value: number | null): string {
  return value === null ? UNKNOWN : String(Number.isSafeInteger(value) ? value : roundToDigits(value, 6));
}
