import { gpuIdOf } from '../../protocol/gpu-id.js';
import { gpusTitle } from '../../protocol/gpu-places.js';
import type { Figures, Report } from '../../protocol/report.js';
import { FILES } from '../../protocol/session-folder.js';
import { formatMetricValue, formatShare, UNKNOWN } from '../../util/format.js';
import { type TimingRow, timingRows } from '../../wording/timing-rows.js';
import { format } from './chart.js';
import type { Grid } from './grid.js';
import { type Column, type HtmlContent, html, moreInFile, section, table } from './markup.js';

const ROWS_SHOWN = 100;

export function timingTable(report: Report, figures: Figures = report): HtmlContent {
  const keys = ['mean', 'min', 'p50', 'p90', 'p95', 'p99', 'max'] as const;
  return table(timingRows(report, figures), [
    ['', ([name]) => name, 'text'],
    ...keys.map((key): Column<TimingRow> => [key, ([, values]) => format(values[key], 'ms')]),
    ['count', ([, { count }]) => format(count)],
  ]);
}

/** In a grid, the tables describe the stage that won, since a mean over the configurations would describe none. */
export function hardware(report: Report, grid: Grid | null): HtmlContent {
  const { simulated } = report;
  const won = grid?.winner?.rankedStage;
  const { gpus = [], servers = [] } = (grid ? won : report) ?? {};
  const note = won ? `These figures are the winner's, in stage ${won.stage}.` : null;
  const withUnit = (value: number | null, unit: string): string =>
    value === null ? UNKNOWN : `${format(value)} ${unit}`;
  return [
    section(
      gpusTitle(simulated, gpus),
      table(gpus, [
        ['GPU', (gpu) => html`<span class="dim">${gpuIdOf(gpu)}</span> ${gpu.name}`, 'text'],
        ['workers', ({ workers }) => workers.join(', ') || UNKNOWN, 'text'],
        ['mean util', (gpu) => format(gpu.mean_util_percent, 'percent')],
        ['peak util', (gpu) => format(gpu.peak_util_percent, 'percent')],
        ['peak memory', (gpu) => format(gpu.peak_memory_used_mb, 'mib')],
        ['total memory', (gpu) => format(gpu.memory_total_mb, 'mib')],
        ['mean power', (gpu) => withUnit(gpu.mean_power_w, 'W')],
        ['peak temperature', (gpu) => withUnit(gpu.peak_temperature_c, '°C')],
      ]),
      note,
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
      note,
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
      ['mean', ({ mean }) => formatMetricValue(mean)],
      ['min', ({ min }) => formatMetricValue(min)],
      ['max', ({ max }) => formatMetricValue(max)],
      ['last', ({ last }) => formatMetricValue(last)],
      ['count', ({ count, non_finite }) => format(count) + (non_finite > 0 ? ` + ${format(non_finite)} nan` : '')],
    ]),
    moreInFile(report.metrics.length, ROWS_SHOWN, FILES.summary),
  ]);
}
