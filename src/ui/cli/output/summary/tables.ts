import { anyOnNode } from '../../../../engine/protocol/gpu-places.js';
import {
  type Distribution,
  type MetricFigures,
  type Report,
  runsJobs,
  type ServerFigures,
} from '../../../../engine/protocol/report.js';
import {
  formatInteger,
  formatLatency,
  formatNumber,
  formatPercent,
  formatShare,
  UNKNOWN,
} from '../../../../engine/util/format.js';
import { columnOfBound } from '../../../../engine/wording/slo.js';
import { type TimingRow, timingRows } from '../../../../engine/wording/timing-rows.js';
import { jobDuration } from '../../../text/job-words.js';
import { metricValue } from '../../../text/metrics.js';
import { type Column, figure, seeInSummary, table, withRest } from '../table.js';

const METRICS_SHOWN = 20;
const NODE_SERVERS_SHOWN = 8;
const IN_SUMMARY = { rest: seeInSummary };

/** A timing that the SLO bounds has a row even if no sample had it. */
export function timingTable(report: Report): string {
  const bounded = report.slo?.bounds.map(columnOfBound) ?? [];
  const rows = timingRows(
    report,
    report,
    bounded.map((column) => column.figure),
  );
  const time = (valueMs: number | null): string =>
    runsJobs(report) && valueMs !== null ? jobDuration(valueMs / 1000) : formatLatency(valueMs);
  const statistic = (at: keyof Distribution, rank: number): Column<TimingRow> =>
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
