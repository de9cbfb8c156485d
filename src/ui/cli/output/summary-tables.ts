import { anyOnNode } from '../../../engine/protocol/gpu-places.js';
import { isClosedLoop } from '../../../engine/protocol/load.js';
import {
  type Distribution,
  type MetricFigures,
  type Report,
  runsJobs,
  type ServerFigures,
} from '../../../engine/protocol/report.js';
import { latencyName } from '../../../engine/protocol/report-words.js';
import { columnOfBound, FIGURE_NAMES } from '../../../engine/protocol/slo-words.js';
import {
  formatInteger,
  formatLatency,
  formatNumber,
  formatPercent,
  formatShare,
  UNKNOWN,
} from '../../../engine/util/format.js';
import { capitalized } from '../../../engine/util/text.js';
import { jobDuration } from '../../text/job-words.js';
import { metricValue } from '../../text/metrics.js';
import { type Column, figure, seeInSummary, table } from './table.js';

const METRICS_SHOWN = 20;
const NODE_SERVERS_SHOWN = 8;
const IN_SUMMARY = { rest: seeInSummary };

/** A timing that the SLO bounds has a row even if no sample had it. */
export function timingTable(report: Report): string {
  const bounded = report.slo?.bounds.map(columnOfBound) ?? [];
  const rows = (['ttft', 'tpot', 'itl', 'latency'] as const)
    .filter((name) => report[`${name}_ms`].count > 0 || bounded.some((column) => column.figure === name))
    .map((name): [string, Distribution] => [
      capitalized(name === 'latency' ? latencyName(report) : FIGURE_NAMES[name]),
      report[`${name}_ms`],
    ]);
  if (report.schedule_lag_ms.count > 0 && report.stages.some(({ load }) => !isClosedLoop(load)))
    rows.push(['Schedule lag', report.schedule_lag_ms]);
  const time = (valueMs: number | null): string =>
    runsJobs(report) && valueMs !== null ? jobDuration(valueMs / 1000) : formatLatency(valueMs);
  const statistic = (at: keyof Distribution, rank: number): Column<[string, Distribution]> =>
    figure(at, bounded.some((column) => column.at === at) ? 0 : rank, ([, values]) => time(values[at]));
  return table(
    rows,
    [
      { cell: ([name]) => name },
      ...[statistic('mean', 1), statistic('p50', 0), statistic('p90', 3), statistic('p99', 0), statistic('max', 2)],
      figure('count', 4, ([, { count }]) => formatInteger(count)),
    ],
    IN_SUMMARY,
  );
}

export function metricTable({ metrics }: Report): string {
  const label = ({ name, unit, dimensions }: MetricFigures): string => {
    const twins = metrics.filter((other) => other.name === name).length > 1;
    const pairs = twins ? Object.entries(dimensions).map((pair) => pair.join('=')) : [];
    return [name, unit && `(${unit})`, ...pairs].filter(Boolean).join(' ');
  };
  const shown = table(
    metrics.slice(0, METRICS_SHOWN),
    [
      { title: 'Metric', cell: label, wrapTo: 20 },
      figure('mean', 0, ({ mean }) => metricValue(mean)),
      figure('min', 2, ({ min }) => metricValue(min)),
      figure('max', 3, ({ max }) => metricValue(max)),
      figure('last', 1, ({ last }) => metricValue(last)),
      figure(
        'count',
        4,
        ({ count, non_finite }) =>
          `${formatInteger(count)}${non_finite > 0 ? ` + ${formatInteger(non_finite)} nan` : ''}`,
      ),
    ],
    IN_SUMMARY,
  );
  return withRest(shown, metrics.length - METRICS_SHOWN);
}

function withRest(shown: string, more: number): string {
  return more > 0 ? `${shown}\n… and ${more} more in result_summary.json` : shown;
}

export function serverTable({ servers, gpus }: Report): string {
  const most = anyOnNode(gpus) ? NODE_SERVERS_SHOWN : servers.length;
  const hits = figure<ServerFigures>('cache hits', 2, (server) => formatShare(server.cache_hit_rate ?? null));
  const shown = table(
    servers.slice(0, most),
    [
      { title: 'Server', cell: ({ worker }) => worker },
      figure('mean waiting', 0, (server) => formatNumber(server.mean_waiting)),
      figure('peak waiting', 2, (server) => formatNumber(server.peak_waiting)),
      figure('mean running', 1, (server) => formatNumber(server.mean_running)),
      figure('peak KV cache', 3, (server) => formatPercent(server.peak_kv_cache_percent)),
      ...(servers.some((server) => hits.cell(server) !== UNKNOWN) ? [hits] : []),
    ],
    IN_SUMMARY,
  );
  return withRest(shown, servers.length - most);
}

export function failureTable({ errors }: Report): string {
  return table(errors, [
    { title: 'Failure', cell: ({ kind }) => kind },
    { title: 'count', cell: ({ count }) => formatInteger(count) },
    { title: 'example', cell: ({ example }) => example, wrapTo: 30 },
  ]);
}
