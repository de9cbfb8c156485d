import { UsageError } from '../util/errors.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import type { Inspect, Query, QueryResult } from './inspect.js';
import type { JobRequest } from './jobs.js';
import type { Snapshot } from './snapshot.js';

/** A command to a session. Without a worker, the first four verbs act on all of them. */
export type Control =
  | { verb: 'pause' | 'hold' | 'resume'; worker?: string }
  /** With `now`, a worker's jobs are ended and queued again instead of being waited for. */
  | { verb: 'stop'; worker?: string; now?: boolean }
  | { verb: 'kill' | 'restart'; worker: string }
  | { verb: 'cancel-sample' | 'retry-sample'; sample: number }
  /** `remove-job` takes a queued job out of the queue, and refuses one that has started. `kill-job` ends either. */
  | { verb: 'kill-job' | 'remove-job' | 'requeue-job'; sample: number }
  | { verb: 'signal-job'; sample: number; signal: string }
  | { verb: 'move-job'; sample: number; to: 'first' | 'earlier' | 'later' }
  /** With both, the concurrency caps the rate. */
  | { verb: 'load'; concurrency?: number; rate?: number }
  /** With `config`, the rest of a grid's current configuration is skipped, and not only its step. */
  | { verb: 'skip'; config?: boolean }
  | { verb: 'cancel' };

export const CONTROL_FIELDS: Record<Control['verb'], readonly string[]> = {
  pause: ['worker'],
  hold: ['worker'],
  stop: ['worker', 'now'],
  resume: ['worker'],
  kill: ['worker'],
  restart: ['worker'],
  'cancel-sample': ['sample'],
  'retry-sample': ['sample'],
  'kill-job': ['sample'],
  'remove-job': ['sample'],
  'requeue-job': ['sample'],
  'signal-job': ['sample', 'signal'],
  'move-job': ['sample', 'to'],
  load: ['concurrency', 'rate'],
  skip: ['config'],
  cancel: [],
};

/** Refuses a control that cannot be carried out as written. Those from programs and sockets may be anything. */
export function checkControl(control: unknown): void {
  const verbs = Object.keys(CONTROL_FIELDS);
  const listed = `The verbs are ${verbs.join(', ')}.`;
  if (!isRecord(control) || typeof control.verb !== 'string')
    throw new UsageError(`A control must be an object with a verb, such as { verb: 'pause' }.\n${listed}`);
  const { verb, worker, sample } = control;
  if (!verbs.includes(verb))
    throw new UsageError(`There is no control verb "${oneLine(verb, 60)}".${didYouMean(verb, verbs)}\n${listed}`);
  if ((verb === 'kill' || verb === 'restart') && worker === undefined)
    throw new UsageError(`"${verb}" needs a worker, as in { verb: '${verb}', worker: 'w0' }.`);
  if (CONTROL_FIELDS[verb as Control['verb']].includes('sample') && !Number.isInteger(sample))
    throw new UsageError(`"${verb}" needs a sample's id, as in { verb: '${verb}', sample: 12 }.`);
  if (verb === 'move-job' && !['first', 'earlier', 'later'].includes(String(control.to)))
    throw new UsageError(`"move-job" needs a direction: to: 'first', 'earlier' or 'later'.`);
}

/** The control socket carries one JSON object a line. A request is sent with an `id`, which its one response repeats. */
export type Request =
  | { ask: 'snapshot'; wait_ms?: number }
  | { ask: 'inspect'; query: Query }
  | { ask: 'control'; control: Control }
  | { ask: 'add'; job: JobRequest };

export type Response = { id: number } & (
  | { snapshot: Snapshot }
  | { answer: QueryResult }
  | { done: string }
  /** The job's id, or `null` if the session is ending. */
  | { added: number | null }
  | { error: string; exit_code: number }
);

/** A session as its clients see it, live or ended. */
export interface SessionHandle {
  readonly folder: string;
  /**
   * Asks the engine, or reads the folder once the engine has gone. It stays pending while the engine is frozen. The
   * engine may first wait for up to `waitMs`, but answers as soon as the session has ended.
   */
  snapshot(waitMs?: number): Promise<Snapshot>;
  /**
   * Resolves with a sentence for the user once the control has taken effect: for `stop`, after the drain. Rejects with
   * a `BenchtopError` that says why it cannot, also if the engine is silent. `cancel` wakes or kills a silent engine
   * instead.
   */
  control(control: Control): Promise<string>;
  /** Asks the engine, or reads `events.db` once the engine has gone. */
  inspect: Inspect;
  close(): void;
}
