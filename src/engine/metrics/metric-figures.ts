import type { MetricFigures } from '../protocol/report.js';
import { type MetricSeries, MetricTable } from './worker-metrics.js';

/** Each `[METRICS]` series over the whole session and all its workers. */
export function metricFigures(parts: Iterable<MetricSeries>): MetricFigures[] {
  const table = new MetricTable();
  for (const part of parts) table.add(part);
  return table
    .list()
    .map(({ sum, ...series }) => ({ ...series, mean: series.count === 0 ? null : sum / series.count }));
}
