import type { TreeHandle } from '../processes/guardian.js';
import type { Reply, SampleError } from '../protocol/attempt.js';
import type { Capabilities } from '../protocol/capabilities.js';
import type { Row } from '../protocol/dataset.js';
import type { Warning } from '../protocol/report.js';
import type { Endpoint, Probe } from '../workers/endpoint.js';

export interface SampleAttempt {
  sample: number;
  attempt: number;
  row: Row;
  endpoint: Endpoint;
}

/** The kind of error with which an aborted job ends. The session puts its own reason in its place. */
export const ABORTED: SampleError = { kind: 'aborted', message: 'aborted' };

/** What a target may ask of its session. */
export interface TargetHost {
  /** A server has said which model it has. */
  discovered(model: string): void;
  warn(warning: Warning): void;
  /** The connection to a resident process has broken, so its worker goes down. `reason` is a clause. */
  lost(endpoint: Endpoint, reason: string): void;
  /** Starts the session's command for a job, as one of its worker's process trees. */
  runCommand(job: SampleAttempt, how: { values: Map<string, string>; log: string; keepBytes: number }): TreeHandle;
}

/** How samples are served. All that passes here is plain data, so a target may do its I/O on another thread. */
export interface Target {
  readonly capabilities: Capabilities;
  probe: Probe;
  /** The log that a job has to itself, relative to the session's folder. */
  logOf?(job: SampleAttempt): string;
  /** Resolves exactly once and never rejects: a failure is a reply with an error. */
  issue(job: SampleAttempt): Promise<Reply>;
  /** Makes a job end soon, with `ABORTED` unless it has ended already. */
  abort(sample: number): void;
  /** The text chunks that a job has had so far, or `null` where nothing is streamed. */
  progress(sample: number): number | null;
  /** If every sample would fail like this one, what the user should do about it. */
  diagnose?(error: SampleError, endpoint: Endpoint): string | null;
  /** Asks a server for a page of its own, such as `/metrics`. Rejects when there is no answer. */
  get?: (endpoint: Endpoint, path: string, signal: AbortSignal) => Promise<{ status: number; body: string }>;
  close(): Promise<void>;
}
