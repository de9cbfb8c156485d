import type { FigureChange } from '../protocol/figure-keys.js';
import type { Load } from '../protocol/load.js';
import type { Report, Warning } from '../protocol/report.js';

/** This is the probability that all intervals of one comparison hold together. */
export const CONFIDENCE = 0.95;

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
