import type { LogStream } from '../logs/index-format.js';
import type { MetricBatch, MetricPattern } from '../protocol/metrics.js';

export interface SpawnSpec {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** By default, `env` is added to the guardian's environment. If this is false, it replaces that. */
  extendEnv?: boolean;
  /** Raw stdout and stderr are appended to this file. */
  log: string | null;
  /** The output goes to the owner as events instead, for a log on another machine. */
  relaysLog?: boolean;
  heading?: string | null;
  readyLine?: string | null;
  /** `TreeExit` keeps this much of the end of each stream. The default is none. */
  keepBytes?: { stdout?: number; stderr?: number };
  /** What is read from a job's output. Without `reportsAllOutput`, only a new percentage counts as activity. */
  watch?: { metrics: MetricPattern[]; reportsAllOutput: boolean };
}

export type Exit =
  | { kind: 'code'; code: number }
  | { kind: 'signal'; signal: string }
  /** `code` names the system error, such as `ENOENT` or `EAGAIN`, if there was one. */
  | { kind: 'unstarted'; cause: string; code?: string }
  /** The guardian died, or the node `host` was lost, so the exit status is unknown. */
  | { kind: 'lost'; host?: string };

/** A piece from the stream `benchtop` is one whole note. */
export interface OutputPiece {
  stream: LogStream;
  base64: string;
}

export interface Cause {
  text: string;
  atMs: number;
}

/** The guardian sends this once the whole tree is gone and its output is read. Times are monotonic. */
export interface TreeExit {
  exit: Exit;
  /** benchtop signalled the tree before its first process ended. */
  signalled: boolean;
  /** The first process ran for this span. */
  span: { fromMs: number; toMs: number } | null;
  stdout: string;
  stderr: string;
  lastLines: string[];
  lastError: string | null;
  /** The cause is the line of output that seems to explain the exit. */
  cause: Cause | null;
  /** `lastLines` do not show the cause, or end in an error that only points to it. */
  causeIsBuried: boolean;
  gpuOutOfMemory: Cause | null;
  survivors: number[];
}

export function blankExit(exit: Exit, survivors: number[] = []): TreeExit {
  return {
    exit,
    signalled: false,
    span: null,
    stdout: '',
    stderr: '',
    lastLines: [],
    lastError: null,
    cause: null,
    causeIsBuried: false,
    gpuOutOfMemory: null,
    survivors,
  };
}

export type GuardianRequest = TreeRequest | { op: 'ping' } | { op: 'close' };

export type TreeRequest =
  | { op: 'spawn'; tree: number; spec: SpawnSpec }
  | { op: 'kill'; tree: number; graceMs: number }
  | { op: 'output-taken'; tree: number }
  | { op: 'pause' | 'resume'; tree: number; id: number }
  | { op: 'signal'; tree: number; id: number; signal: NodeJS.Signals };

export type GuardianEvent =
  | { event: 'pong' }
  /** This event names the first process, or a member that a `[PID]` line announced. */
  | { event: 'pid'; tree: number; pid: number; treeTag: number }
  | { event: 'metrics'; tree: number; batch: MetricBatch }
  /** A job has printed. `percent` is that of its last tqdm bar. */
  | { event: 'activity'; tree: number; percent: number | null }
  | { event: 'slow-pattern'; tree: number; name: string }
  /** The next of these comes only after `output-taken`, or at the tree's end. */
  | { event: 'output'; tree: number; pieces: OutputPiece[] }
  | { event: 'ready-line'; tree: number }
  /** The first process has ended; the rest of the tree is being ended. */
  | { event: 'exited'; tree: number }
  | { event: 'ended'; tree: number; ending: TreeExit }
  /** `pids` are those that a pause could not stop, or those that got a signal. */
  | { event: 'done'; id: number; pids: number[] };
