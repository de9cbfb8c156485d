import type { MetricBatch } from '../protocol/metrics.js';

export interface SpawnSpec {
  argv: string[];
  cwd: string;
  /** Added to the guardian's environment. */
  env: Record<string, string>;
  /** If false, `env` is the whole environment. */
  extendEnv?: boolean;
  /** The file to which stdout and stderr are appended, raw. */
  log: string | null;
  /** A line of benchtop's own with which the log starts. */
  heading?: string | null;
  /** Text that a line of output holds once the process is ready. */
  readyLine?: string | null;
  /** How much of the end of each stream its `Ending` holds. None by default. */
  keepBytes?: { stdout?: number; stderr?: number };
}

export type Exit =
  | { kind: 'code'; code: number }
  | { kind: 'signal'; signal: string }
  /** `code` names the system error, such as `ENOENT` or `EAGAIN`, if there was one. */
  | { kind: 'unstarted'; cause: string; code?: string }
  /** The guardian itself died, so nobody saw how this process ended. */
  | { kind: 'lost' };

/** A line of output, without its log prefix. */
export interface Cause {
  text: string;
  /** When it was printed, on the monotonic clock. */
  atMs: number;
}

/** How a tree ended. It is sent once the whole tree is gone and its output is read. */
export interface TreeExit {
  exit: Exit;
  /** We had signalled the tree before its first process ended. A SIGKILL without this came from outside. */
  signalled: boolean;
  /** The life of the first process, on the monotonic clock. */
  span: { fromMs: number; toMs: number } | null;
  stdout: string;
  stderr: string;
  lastLines: string[];
  /** The last line of stderr that has a letter or a digit. */
  lastError: string | null;
  /** The error in its output of which it seems to have died. */
  cause: Cause | null;
  /** `lastLines` do not show the cause, or end in an error that only points to it. */
  causeIsBuried: boolean;
  /** A line near the end of its output which says that GPU memory ran out. */
  gpuOutOfMemory: Cause | null;
  /** Processes that no signal could end. */
  survivors: number[];
}

/** The ending of a tree of which nothing was seen. */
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
  | { op: 'pause' | 'resume'; tree: number; id: number };

export type GuardianEvent =
  | { event: 'pong' }
  /** The first process, or one of the tree that a `[PID]` line has named. */
  | { event: 'pid'; tree: number; pid: number; treeTag: number }
  | { event: 'metrics'; tree: number; batch: MetricBatch }
  | { event: 'ready-line'; tree: number }
  /** The first process has ended; the rest of the tree is being ended. */
  | { event: 'exited'; tree: number }
  | { event: 'ended'; tree: number; ending: TreeExit }
  /** `refused` lists the PIDs that a pause could not stop. */
  | { event: 'done'; id: number; refused: number[] };
