import type { MetricSeries } from '../protocol/metrics.js';
import type { MetricFigures } from '../protocol/report.js';

/** A script that puts a step number into a name or a dimension must not fill the memory. */
export const MAX_SERIES = 500;

/** Adds up series by their name, unit and dimensions. */
export class MetricTable {
  private readonly series = new Map<string, MetricSeries>();

  /** Returns false if there is no room for another series. */
  add(next: MetricSeries): boolean {
    const key = JSON.stringify([next.name, next.unit, next.dimensions]);
    const known = this.series.get(key);
    if (known === undefined && this.series.size >= MAX_SERIES) return false;
    const extremes = [known?.min, known?.max, next.min, next.max].filter((value) => typeof value === 'number');
    this.series.set(key, {
      ...next,
      count: (known?.count ?? 0) + next.count,
      non_finite: (known?.non_finite ?? 0) + next.non_finite,
      sum: (known?.sum ?? 0) + next.sum,
      min: extremes.length === 0 ? null : Math.min(...extremes),
      max: extremes.length === 0 ? null : Math.max(...extremes),
    });
    return true;
  }

  list(): MetricSeries[] {
    return [...this.series.values()];
  }
}

/** Merges each `[METRICS]` series over the whole session and all its workers. */
export function metricFigures(parts: Iterable<MetricSeries>): MetricFigures[] {
  const table = new MetricTable();
  for (const part of parts) table.add(part);
  return table
    .list()
    .map(({ sum, ...series }) => ({ ...series, mean: series.count === 0 ? null : sum / series.count }));
}
