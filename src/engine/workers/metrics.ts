import { MAX_SERIES } from '../metrics/worker-metrics.js';
import type { EventSink } from '../protocol/events.js';
import type { MetricBatch } from '../protocol/metrics.js';

/** Records the `[METRICS]` values that one worker prints, and keeps the last of each name. */
export class WorkerMetrics {
  readonly last = new Map<string, number | null>();

  constructor(
    private readonly worker: string,
    private readonly journal: EventSink,
  ) {}

  /** With a `sample`, all the values are that sample's. */
  take({ series, samples }: MetricBatch, sample: number | null): void {
    for (const { name, last } of series)
      if (this.last.size < MAX_SERIES || this.last.has(name)) this.last.set(name, last);
    this.journal.metrics(this.worker, {
      series,
      samples: sample === null ? samples : series.map(({ name, last }) => ({ sample, name, value: last })),
    });
  }
}
