/**
 * Why a run failed: a non-zero `exit` code; a `signal` from outside, such as the kernel's when memory runs out; its
 * `timeout`; it was `cancelled`, by its abort signal, `killAll` or `close`; or the command was `not-started`.
 */
export type ProcessErrorKind = 'exit' | 'signal' | 'timeout' | 'cancelled' | 'not-started';

/** What a process printed. Of each stream the last 16 MiB are kept; if there was more, a first line says so. */
export interface ProcessOutput {
  stdout: string;
  stderr: string;
}

/** A run of the `CancellationManager` that did not succeed, with what it had printed by then. */
export class ProcessError extends Error implements ProcessOutput {
  override name = 'ProcessError';
  /** The exit code, or `null` if the process did not exit by itself. */
  readonly exitCode: number | null;
  /** The signal that ended the process, such as `SIGKILL`, or `null`. */
  readonly signal: string | null;
  readonly stdout: string;
  readonly stderr: string;

  constructor(
    readonly kind: ProcessErrorKind,
    message: string,
    details: Partial<ProcessOutput> & { exitCode?: number | null; signal?: string | null } = {},
  ) {
    super(message);
    this.exitCode = details.exitCode ?? null;
    this.signal = details.signal ?? null;
    this.stdout = details.stdout ?? '';
    this.stderr = details.stderr ?? '';
  }
}
