import type { TreeHandle } from '../processes/guardian.js';
import type { Reply, SampleError } from '../protocol/attempt.js';
import type { Capabilities } from '../protocol/capabilities.js';
import type { Row } from '../protocol/dataset.js';
import type { Endpoint, Probe } from '../protocol/endpoint.js';
import type { GpuId } from '../protocol/gpu-id.js';
import type { Warning } from '../protocol/report.js';
import type { TokenizeRoute } from '../tokens/tokenizer-process.js';

export interface SampleAttempt {
  sample: number;
  attempt: number;
  row: Row;
  endpoint: Endpoint;
  /** The GPUs that a job is given. */
  gpus?: GpuId[];
  host?: string;
}

/** The session replaces this error with its own reason for the abort. */
export const ABORTED: SampleError = { kind: 'aborted', message: 'aborted' };

export interface TargetHost {
  discovered(model: string): void;
  warn(warning: Warning): void;
  /** The connection to a resident process has broken, so its worker goes down. `reason` is a clause. */
  lost(endpoint: Endpoint, reason: string): void;
  /** Starts the session's command for a job, as one of its worker's process trees. */
  runCommand(job: SampleAttempt, how: { values: Map<string, string>; log: string; keepBytes: number }): TreeHandle;
}

/** A target serves samples. Only plain data passes through it, so it may do its I/O on another thread. */
export interface Target {
  readonly capabilities: Capabilities;
  probe: Probe;
  /** Chooses the node that sends a request, if that need not be the endpoint's. */
  hostFor?(endpoint: Endpoint): string | undefined;
  logOf?(job: SampleAttempt): string;
  /** Resolves exactly once and never rejects: a failure is a reply with an error. */
  issue(job: SampleAttempt): Promise<Reply>;
  /** A job gets `graceMs` between SIGTERM and SIGKILL. */
  abort(sample: number, graceMs?: number): void;
  /** Signals a job, and resolves with the PIDs that got the signal. */
  signal?(sample: number, name: NodeJS.Signals): Promise<number[]>;
  /** Returns the text chunks received so far, or `null` if nothing is streamed. */
  progress(sample: number): number | null;
  /** Returns advice for the user if every sample would fail like this one. */
  diagnose?(error: SampleError, endpoint: Endpoint): string | null;
  /** Fetches a page such as `/metrics` from a server, and rejects if there is no response. */
  get?: (endpoint: Endpoint, path: string, signal: AbortSignal) => Promise<{ status: number; body: string }>;
  tokenizeRoute?(endpoint: Endpoint): TokenizeRoute;
  close(): Promise<void>;
}
