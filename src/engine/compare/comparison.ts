import type { Load } from '../protocol/load.js';
import type { Report, Warning } from '../protocol/report.js';

/** This is the probability that all intervals of one comparison hold together. */
export const CONFIDENCE = 0.95;

const TIMINGS = { ttft: 'TTFT', tpot: 'TPOT', itl: 'ITL', latency: 'latency' };
const RATES = {
  samples_per_s: 'samples/s',
  output_tokens_per_s: 'output tokens/s',
  inputs_per_s: 'inputs/s',
  input_tokens_per_s: 'input tokens/s',
  goodput_per_s: 'goodput/s',
};

export type Timing = keyof typeof TIMINGS;
export type FigureKey = keyof typeof RATES | `${Timing}_ms.${'mean' | 'p50' | 'p99'}` | 'error_rate';

export interface FigureChange {
  figure: FigureKey;
  a: number | null;
  b: number | null;
  /** The change is B / A - 1. For the error rate, the change and the interval are B - A. */
  change: number | null;
  interval: [number, number] | null;
  verdict: 'better' | 'worse' | 'no_clear_change' | 'not_comparable' | 'too_few_samples' | 'never_settled';
  /** If there were too few samples, each run needs about this many. */
  samples_needed: number | null;
}

export interface StageSide {
  load: Load;
  stages: number[];
  completed: number;
}

/** A side is `null` if that session has no stage at the load, and then there are no figures. */
export interface StageComparison {
  a: StageSide | null;
  b: StageSide | null;
  figures: FigureChange[];
}

export interface SessionSide
  extends Pick<Report, 'session' | 'outcome' | 'simulated' | 'target' | 'max_load' | 'warnings'> {
  folder: string;
}

export interface Difference {
  setting: string;
  a: string | null;
  b: string | null;
}

export interface Gate {
  fail_on: number;
  passed: boolean;
  /** Only `failed` does not pass. `worse` is worse, but not clearly by more than `fail_on`. */
  verdict: 'failed' | 'worse' | 'inconclusive' | 'no_loss_shown';
  reasons: string[];
}

/** `compare --json` prints this. */
export interface Comparison {
  format: 1;
  a: SessionSide;
  b: SessionSide;
  confidence: number;
  settings: Difference[];
  stages: StageComparison[];
  warnings: Warning[];
  gate: Gate | null;
}

export function higherIsBetter(figure: FigureKey): figure is keyof typeof RATES {
  return figure in RATES;
}

export function figureName(figure: FigureKey, noun: string): string {
  if (figure === 'samples_per_s') return `${noun}s/s`;
  if (higherIsBetter(figure)) return RATES[figure];
  const [timing, statistic] = figure.split('_ms.');
  return figure === 'error_rate' ? 'error rate' : `${TIMINGS[timing as Timing]} ${statistic}`;
}
