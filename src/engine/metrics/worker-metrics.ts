/** The values of one `[METRICS]` series over some stretch of time. */
export interface MetricSeries {
  name: string;
  unit: string | null;
  dimensions: Record<string, string>;
  /** The values that were numbers. `sum`, `min` and `max` cover only these. */
  count: number;
  /** The values that were `nan` or `inf`. */
  non_finite: number;
  sum: number;
  min: number | null;
  max: number | null;
  /** `null` if the last value was not finite. */
  last: number | null;
}

export interface SampleMetric {
  sample: number;
  name: string;
  value: number | null;
}

/** What a process has printed since the batch before. */
export interface MetricBatch {
  series: MetricSeries[];
  /** The values whose lines named samples. */
  samples: SampleMetric[];
}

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
