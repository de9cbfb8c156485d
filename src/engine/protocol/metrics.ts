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

/** What one `--metric` reads from each line of a job's output. */
export interface MetricPattern {
  name: string;
  regex: string;
}

export interface JobAttempt {
  sample: number;
  attempt: number;
}

/** A row of the `metrics` table. It names the job that printed it, except in older sessions. */
export type StoredSeries = MetricSeries & { job?: JobAttempt };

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
  job?: JobAttempt;
}

/** A server's own view of its load. What it does not report is `null`. */
export interface ServerLoad {
  waiting: number | null;
  running: number | null;
  /** From 0 to 100. */
  kv_cache_percent: number | null;
  source: 'vllm' | 'sglang' | 'trtllm' | 'llamacpp' | 'iterations';
}

/** The input tokens that a server looked up in its prefix cache, and those that it found there. */
export interface CacheCounts {
  queries: number;
  hits: number;
}

/** How far a server's counters have risen since its previous reading. */
export interface CacheGrowth extends CacheCounts {
  stage: number;
  /** The server had no reading from before the load, so some of its tokens were not counted. */
  partial?: true;
}

/** A row of the `server_loads` table. */
export interface StoredLoad extends ServerLoad {
  prefix_cache?: CacheGrowth;
}
