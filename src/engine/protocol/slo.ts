export interface Bound {
  /** The bound as it was written, without spaces after its group. */
  text: string;
  /** The bound applies only to the samples of this group. */
  group?: string;
  figure: 'ttft' | 'tpot' | 'itl' | 'latency';
  /** A percentile or the mean makes the bound a gate. With `null`, it applies to each sample. */
  statistic: number | 'mean' | null;
  limit_ms: number;
  inclusive: boolean;
}

export interface Slo {
  bounds: Bound[];
  /** The share of samples that must be within the bounds. */
  attainment: number;
  /** The user named that share, so missing it is missing a gate. */
  attainment_is_gate: boolean;
  /** The `--group-by` that decides a sample's group, if a bound names one. */
  group_by?: string;
}
