import type { Settings } from './options.js';

/** What a new engine is told. It goes over a pipe, so secrets are in no file and no command line. */
export interface Launch {
  settings: Settings;
  /** The name to fall back on, such as the last preset's. */
  label: string | null;
  simulated: boolean;
  /** Where the dataset was saved, if it came through a pipe. */
  datasetCopy?: string;
}

/** Tells a new engine to run what an ended session has left. */
export interface Continuation {
  folder: string;
  /** The flags given anew. */
  settings: Settings;
  retryFailed: boolean;
}

/** Tells a new engine only to write the report of a session whose engine `cancel` had to kill. */
export interface Recovery {
  /** The session's folder. */
  cancelled: string;
}

/** The last word of an engine's command line. */
export const ENGINE_TITLE = 'benchtop-engine';

export type LaunchResult = { folder: string } | { error: string; exit_code: number };
