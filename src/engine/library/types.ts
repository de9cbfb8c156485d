import type { OptionName } from '../plan/options.js';

/** The long flags of `benchtop run`, as a preset has them, plus `command`. */
export type Flags = {
  [Name in Exclude<OptionName, 'detach' | 'no-ui'> | 'command']?:
    | string
    | number
    | boolean
    | readonly (string | number)[]
    | Record<string, unknown>;
};

/** Gives rows by their index from 0, as an array does. Each row must be a JSON value. */
export interface OwnDataset {
  readonly length: number;
  at(index: number): unknown;
}

export interface Sample {
  id: number;
  /** Attempts count from 1. */
  attempt: number;
  worker: string;
  /** A whole number that JavaScript would round, such as a 64-bit id, is the text of its digits. */
  input: unknown;
  /** Fires when the sample is cancelled or out of time. It has then ended, whatever `serve` goes on to do. */
  signal: AbortSignal;
  /** Reports generated text as it comes, which gives TTFT, TPOT and ITL. */
  chunk(text: string): void;
}

export interface Answer {
  /** By default, the chunks joined. */
  output?: string;
  inputTokens?: number;
  outputTokens?: number;
}

/** Serves samples inside your own process. */
export interface OwnTarget {
  /** To fail the sample, throw. */
  serve(sample: Sample): Promise<Answer | undefined> | Promise<void>;
  /** Called when the session ends, unless `keepTargetOpen` is set. */
  close?(): unknown;
}

export interface SessionOptions {
  flags?: Flags;
  /** The rows, or the path of a file as for `--dataset`. They are checked and copied before the session starts. */
  dataset?: OwnDataset | string | URL;
  /** When each sample is due, in rising milliseconds of issuing time. If it runs out, issuing ends. */
  scheduler?: Iterable<number>;
  /** Serves the samples in place of a server or a command. */
  target?: OwnTarget;
  /** Leaves the target open for the next session. */
  keepTargetOpen?: boolean;
}
