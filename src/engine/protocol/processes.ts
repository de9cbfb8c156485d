/** A GPU process that can be identified from here. Only `top` reads these details, and nothing stores them. */
export interface ProcessDetail {
  pid: number;
  /** The start time in clock ticks since boot, which tells the process from a later one with the same PID. */
  start_ticks: number;
  /** Its real user ID is that of this process. Root, too, owns only root's processes. */
  own: boolean;
  /** The whole command line, without secrets or control characters. A very long one is cut and ends in `…`. */
  arguments: string[];
  /** The kernel's letter, such as R, S, D or Z. It is T while the process is stopped. */
  state: string;
  age_s: number;
  /** 100 is one core. It is `null` until the process has been read twice. */
  cpu_percent: number | null;
  memory_rss_mb: number | null;
}

export type ProcessAction = 'pause' | 'resume' | 'interrupt' | 'kill';
