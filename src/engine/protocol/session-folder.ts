import type { Snapshot } from './snapshot.js';

/** All that benchtop puts into a session's folder. */
export const FILES = {
  lock: 'engine.lock',
  /** An `add` holds this while it reopens the session. */
  addLock: 'add.lock',
  manifest: 'session.json',
  events: 'events.db',
  eventsWal: 'events.db-wal',
  eventsShm: 'events.db-shm',
  eventsJournal: 'events.db-journal',
  summary: 'result_summary.json',
  html: 'report.html',
  outputs: 'outputs.jsonl',
  settings: 'runtime_settings.json',
  eventsCsv: 'events.csv',
  resources: 'resources.jsonl',
  iterations: 'iterations.jsonl',
  logs: 'logs',
  hooks: 'hooks.log',
  /** A copy of a dataset that came through a pipe. */
  dataset: 'dataset.stdin',
  /** Space that is given back when the disk fills up, so that the end can still be written. */
  reserve: 'engine.reserve',
} as const;

/** A process's start time distinguishes it from a later one with the same PID. */
export interface StoredIdentity {
  pid: number;
  start_ticks: number;
}

export function identityOf({ pid, start_ticks }: StoredIdentity): { pid: number; startTicks: number } {
  return { pid, startTicks: start_ticks };
}

/** Where an engine runs inside a Slurm job, as in `sbatch`. `restarts` counts how often Slurm had requeued the job. */
export interface SlurmPlace {
  job: string;
  node: string;
  restarts: number;
}

/** `session.json`: how to reach a session's engine, how to clean up after it, and how the session last looked. */
export interface SessionManifest {
  format: 1;
  /** The boot and the PID namespace to which the PIDs belong. */
  pid_space: string;
  engine: StoredIdentity;
  guardian?: StoredIdentity | null;
  grace_ms?: number | null;
  /** The session tag, which is part of the tree tag of each worker's processes. */
  family: number | null;
  /** The private folder of its sockets. */
  runtime_dir: string;
  slurm?: SlurmPlace;
  /** When the engine began to write the report. This and the next are on the system's monotonic clock. */
  reporting_since_ms?: number;
  /** When the guardian of a dead engine must have finished. The first command that finds it at work sets this. */
  guardian_due_ms?: number;
  /** Set by a `cancel` that had to kill the engine, so that the session still ends as cancelled. */
  killed_by_cancel?: boolean;
  /** The session has ended, and its engine still runs `--on-fail` or `--on-end`. */
  hooks_running?: boolean;
  snapshot: Snapshot;
}

/** Writing a report is given up after this long. */
export const REPORT_LIMIT_MS = 30 * 60_000;

export const CONTROL_SOCKET = 'control.sock';

/** The name of a job's log, in its worker's folder under `logs`. */
export function sampleLogName(sample: number, attempt: number): string {
  return attempt === 1 ? `${sample}.log` : `${sample}.${attempt}.log`;
}

export function parseSampleLogName(name: string): { sample: number; attempt: number } | null {
  const match = /^(\d+)(?:\.(\d+))?\.log$/.exec(name);
  return match && { sample: Number(match[1]), attempt: Number(match[2] ?? 1) };
}
