import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describeLoad } from '../../../engine/protocol/load.js';
import { type Distribution, loadVaries, nounOf, type Report, warningsToShow } from '../../../engine/protocol/report.js';
import { FILES } from '../../../engine/protocol/session-folder.js';
import {
  formatFixed,
  formatGib,
  formatInteger,
  formatLatency,
  formatNumber,
  formatPercent,
  UNKNOWN,
} from '../../../engine/util/format.js';
import { capitalized, oneLine } from '../../../engine/util/text.js';
import { metricValue } from '../../text/metrics.js';
import { table } from './print.js';
import { sloSummary, stageTable } from './summary-stages.js';

const METRICS_SHOWN = 20;
const TOKEN_SOURCES = {
  usage: "the server's count",
  tokenizer: 'counted by the tokenizer',
  chunks: 'chunks, not tokens',
};

/** Formats a report for the terminal. Empty sections are left out. */
export function formatSummary(report: Report, folder: string): string {
  const sections = [
    heading(report),
    totals(report),
    loadVaries(report) ? stageTable(report) : latencies(report),
    sloSummary(report),
    report.bottleneck?.message ?? '',
    metrics(report),
    servers(report),
    gpus(report),
    errors(report),
    warnings(report),
    files(folder),
  ];
  return sections.filter((section) => section !== '').join('\n\n');
}

function files(folder: string): string {
  const page = join(folder, FILES.html);
  return `Files: ${folder}${existsSync(page) ? `\nReport: ${page}` : ''}`;
}

function heading({ session, outcome, model, stages, simulated }: Report): string {
  const loads = [...new Set(stages.map(({ load }) => describeLoad(load)))];
  const parts = [session, outcome.toUpperCase(), oneLine(model ?? ''), loads.length === 1 ? loads[0] : ''];
  return (
    parts.filter(Boolean).join('  ') + (simulated ? '\nSIMULATED: these numbers describe no real server or GPU.' : '')
  );
}

function totals(report: Report): string {
  const { samples, duration_s, paused_s, throughput, tokens, energy, iterations, not_started } = report;
  const noun = nounOf(report);
  const { issued, completed, failed, cancelled, retries } = samples;
  const notes = Object.entries({
    failed,
    cancelled,
    'not started': not_started ?? 0,
    [retries === 1 ? 'retry' : 'retries']: retries,
  }).filter(([name, count]) => count > 0 || name === 'failed');
  const tokenRate =
    throughput.output_tokens_per_s === null ? '' : `, ${formatFixed(throughput.output_tokens_per_s)} output tokens/s`;
  const perJoule =
    energy.output_tokens_per_j === null ? '' : `, ${formatFixed(energy.output_tokens_per_j)} output tokens/J`;

  return table([
    [
      `${capitalized(noun)}s`,
      [
        `${formatInteger(completed)} of ${formatInteger(issued)} completed`,
        ...notes.map(([name, each]) => `${formatInteger(each)} ${name}`),
      ].join(', '),
    ],
    [
      'Duration',
      `${formatFixed(duration_s)} s${paused_s > 0 ? `, not counting ${formatFixed(paused_s)} s paused` : ''}`,
    ],
    [
      'Throughput',
      throughput.samples_per_s === null ? UNKNOWN : `${formatFixed(throughput.samples_per_s)} ${noun}s/s${tokenRate}`,
    ],
    ...(tokens.source === null
      ? []
      : [
          [
            'Tokens',
            `${formatInteger(tokens.input)} in, ${formatInteger(tokens.output)} out (${TOKEN_SOURCES[tokens.source]})`,
          ],
        ]),
    ...(energy.joules === null ? [] : [['GPU energy', `${formatFixed(energy.joules)} J${perJoule}`]]),
    ...(iterations === null
      ? []
      : [
          [
            'Iterations',
            `${formatInteger(iterations.written)} records, ${formatInteger(iterations.malformed)} malformed`,
          ],
        ]),
  ]);
}

function latencies(report: Report): string {
  const planned = report.stages.some(({ load }) => load.mode !== 'concurrency');
  const named: [string, Distribution][] = [
    ['TTFT', report.ttft_ms],
    ['TPOT', report.tpot_ms],
    ['ITL', report.itl_ms],
    ['Latency', report.latency_ms],
    ['Schedule lag', planned ? report.schedule_lag_ms : { ...report.schedule_lag_ms, count: 0 }],
  ];
  const rows = named
    .filter(([, { count }]) => count > 0)
    .map(([name, { mean, p50, p90, p99, max, count }]) => [
      name,
      ...[mean, p50, p90, p99, max].map(formatLatency),
      formatInteger(count),
    ]);
  return rows.length === 0 ? '' : table([['', 'mean', 'p50', 'p90', 'p99', 'max', 'count'], ...rows], 1);
}

function metrics(report: Report): string {
  const rows = report.metrics
    .slice(0, METRICS_SHOWN)
    .map(({ name, unit, dimensions, count, non_finite, mean, min, max, last }) => {
      const twins = report.metrics.filter((other) => other.name === name).length > 1;
      const label = [
        name,
        unit && `(${unit})`,
        ...(twins ? Object.entries(dimensions).map((pair) => pair.join('=')) : []),
      ];
      const counted = `${formatInteger(count)}${non_finite > 0 ? ` + ${formatInteger(non_finite)} nan` : ''}`;
      return [label.filter(Boolean).join(' '), ...[mean, min, max, last].map(metricValue), counted];
    });
  const more =
    report.metrics.length > METRICS_SHOWN
      ? `\n… and ${report.metrics.length - METRICS_SHOWN} more in result_summary.json`
      : '';
  return rows.length === 0 ? '' : table([['Metric', 'mean', 'min', 'max', 'last', 'count'], ...rows], 1) + more;
}

function servers(report: Report): string {
  const rows = report.servers.map((server) => [
    server.worker,
    ...[server.mean_waiting, server.peak_waiting, server.mean_running].map(formatNumber),
    formatPercent(server.peak_kv_cache_percent),
  ]);
  return rows.length === 0
    ? ''
    : table([['Server', 'mean waiting', 'peak waiting', 'mean running', 'peak KV cache'], ...rows], 1);
}

function gpus(report: Report): string {
  const rows = report.gpus.map((gpu) => [
    `${gpu.gpu_id} ${gpu.name ?? ''}`,
    formatPercent(gpu.mean_util_percent),
    formatPercent(gpu.peak_util_percent),
    `${formatGib(gpu.peak_memory_used_mb)} of ${formatGib(gpu.memory_total_mb)} GiB`,
    gpu.mean_power_w === null ? UNKNOWN : `${formatFixed(gpu.mean_power_w)} W`,
  ]);
  return rows.length === 0
    ? ''
    : table(
        [
          [
            report.simulated ? 'Simulated GPUs' : "This host's GPUs",
            'mean util',
            'peak util',
            'peak memory',
            'mean power',
          ],
          ...rows,
        ],
        1,
      );
}

function errors(report: Report): string {
  const rows = report.errors.map(({ kind, count, example }) => [kind, formatInteger(count), example]);
  return rows.length === 0 ? '' : table([['Failure', 'count', 'example'], ...rows]);
}

function warnings(report: Report): string {
  return warningsToShow(report)
    .map(({ message }) => `Warning: ${message.replaceAll('\n', '\n  ')}`)
    .join('\n');
}
