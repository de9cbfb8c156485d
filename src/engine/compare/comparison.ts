import type { FigureChange, FigureKey, RankMetric } from '../protocol/figure-keys.js';
import type { Load } from '../protocol/load.js';
import type { Params } from '../protocol/plan.js';
import type { Best, ConfigResult, Report, Warning } from '../protocol/report.js';
import { oneLine } from '../util/text.js';

/** This is the probability that all intervals of one comparison hold together. */
export const CONFIDENCE = 0.95;

/** What warnings and the gate's reasons call the two sides of a comparison. */
export interface SideNames {
  a: string;
  b: string;
}

/** The table of two sessions has the columns A and B. */
export const PAIR_NAMES: SideNames = { a: 'A', b: 'B' };
/** A ranking has no such columns, and prints each sentence after the name of the session that it is about. */
export const RANKING_NAMES: SideNames = { a: 'the baseline', b: 'this session' };

export interface StageSide {
  load: Load;
  stages: number[];
  completed: number;
  /** Only a comparison of two grids has the configuration's values. */
  params?: Params;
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
  /** A saved summary has its path here, as the user wrote it. */
  file?: string;
  /** A grid that is represented by its winner names it here. */
  winner?: { config: number; params: Params };
}

/** A saved summary goes by its path, since its session may be in the same comparison. */
export function sessionName({ session, file }: SessionSide): string {
  return oneLine(file ?? session);
}

export interface Difference {
  setting: string;
  a: string | null;
  b: string | null;
  /** A command also has the words that the other command lacks. */
  words?: { a: string | null; b: string | null };
}

/** A limit of `--fail-on` on one metric. */
export interface MetricLimit {
  figure: FigureKey;
  /** The metric may be worse by this share of A. For the error rate, it is a difference. */
  limit: number;
  text: string;
}

export interface Gate {
  /** This limit holds for the metrics that have none of their own. It is `null` if `--fail-on` only names metrics. */
  fail_on: number | null;
  limits: MetricLimit[];
  passed: boolean;
  /** Only `failed` does not pass. `worse` is worse, but not clearly by more than the limit. */
  verdict: 'failed' | 'worse' | 'inconclusive' | 'no_loss_shown';
  reasons: string[];
}

/** The comparison of one session, B, with the baseline, A. */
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

export interface RankedSession extends SessionSide {
  /** Ranks count from 1. A session that broke off, or lacks the metric, has none. */
  rank: number | null;
  /** These are its values of the settings that vary. For the command, the value is the words that vary. */
  settings: { setting: string; value: string | null }[];
  result: ConfigResult | null;
  /** These are the metrics at the load of `result`. */
  figures: Partial<Record<FigureKey, number | null>>;
  /** This is the change of `result.value` from the baseline's. */
  change: number | null;
  verdict: 'baseline' | 'better' | 'worse' | 'no_clear_change' | 'not_comparable';
}

export interface Ranking {
  ranked_by: RankMetric;
  /** The sessions are in the order in which they were given, so the baseline is first. */
  sessions: RankedSession[];
  /** `session` and `runner_up` are places in `sessions`. */
  best: ({ session: number } & Pick<Best, 'runner_up' | 'lead' | 'clear'>) | null;
  warnings: Warning[];
}

/** `compare --json` prints this for three or more sessions. For two, it prints their `Comparison` with a `ranking`. */
export interface RankedComparison {
  format: 1;
  confidence: number;
  ranking: Ranking;
  /** Each session after the first is compared with the baseline. */
  comparisons: Comparison[];
  /** This joins the gates of the comparisons, and passes only if all of them do. */
  gate: Gate | null;
}
