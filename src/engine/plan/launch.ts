import type { JobRequest } from '../protocol/jobs.js';
import type { Warning } from '../protocol/report.js';
import type { BenchtopError } from '../util/errors.js';
import type { Settings } from './options.js';
import type { Selection } from './selection.js';

/** The input of a new engine. It is sent over a pipe, so that no file or command line holds a secret. */
export interface Launch {
  settings: Settings;
  /** The name to fall back on, such as the last preset's. */
  label: string | null;
  simulated: boolean;
  /** Where the dataset was saved, if it came through a pipe. */
  datasetCopy?: string;
  /** The job for which the default queue is started. That queue has an empty command. */
  add?: JobRequest;
}

/** Tells a new engine to run what an ended session has left. */
export interface Continuation {
  folder: string;
  /** The flags of `continue`, or those of `add` that choose nodes. */
  settings: Settings;
  select: Selection;
  /** The job for which the session is reopened. */
  add?: JobRequest;
}

/** Tells a new engine only to write the report of a session whose engine `cancel` had to kill. */
export interface Recovery {
  /** The session's folder. */
  cancelled: string;
}

/** The last word of an engine's command line. */
export const ENGINE_TITLE = 'benchtop-engine';

/** By default, V8 gives each thread 48 MiB of young heap (192 on Node 24). Small collections are also shorter. */
export const YOUNG_HEAP = '--max-semi-space-size=4';

/** An engine may send these before its result, to say what its start is waiting for. */
export interface LaunchNote {
  note: string;
}

/** `added` has the job of an `add`, and the warnings with which its session has started. */
export type LaunchResult =
  | { folder: string; added?: { id: number; warnings: Warning[] } }
  | { error: string; exit_code: number; code?: BenchtopError['code'] };
