import { type FigureKey, higherIsBetter, type RankMetric } from '../protocol/figure-keys.js';
import type { Load } from '../protocol/load.js';
import {
  type ConfigPoint,
  type ConfigResult,
  type Efficiency,
  type FiguresWithSlo,
  figureValue,
} from '../protocol/report.js';

/** Without an SLO, a stage has held its load if no more than this share of its requests failed. */
const TOLERATED_ERROR_RATE = 0.01;

/** What is ranked: a configuration of a grid, or a session in `compare`. */
export type Contender = Pick<ConfigPoint, 'config' | 'outcome' | 'result' | 'rank'>;

export function configResult(
  { stage, load, ...part }: FiguresWithSlo & { stage: number; load: Load },
  efficiency: Efficiency,
  metric: RankMetric,
): ConfigResult {
  const value = rankValue(part, efficiency, metric);
  return {
    stage,
    load,
    value,
    met: part.slo?.met ?? null,
    error_rate: figureValue(part, 'error_rate') ?? 0,
    efficiency,
  };
}

/** Returns the measured figure that a metric is derived from. */
export function figureBehind(metric: RankMetric): FigureKey {
  if (metric === 'cost') return 'output_tokens_per_s';
  return metric === 'tokens_per_user' ? 'tpot_ms.p50' : metric;
}

export function heldLoad({ met, error_rate }: ConfigResult): boolean {
  return met ?? error_rate <= TOLERATED_ERROR_RATE;
}

export function isHigherBetter(metric: RankMetric): boolean {
  return metric === 'tokens_per_user' || (metric !== 'cost' && higherIsBetter(metric));
}

/** Returns how many times better one value is than another. */
export function advantage(metric: RankMetric, value: number, other: number): number {
  if (value === other) return 1;
  return isHigherBetter(metric) ? value / other : other / value;
}

/** Sorts the better result first. One that held its load comes before any that did not, and throughput breaks a tie. */
export function byMerit(metric: RankMetric): (a: ConfigResult, b: ConfigResult) => number {
  return (a, b) =>
    Number(b.value !== null) - Number(a.value !== null) ||
    Number(heldLoad(b)) - Number(heldLoad(a)) ||
    Math.sign(1 - advantage(metric, a.value ?? 0, b.value ?? 0)) ||
    (b.efficiency.output_tokens_per_s_per_gpu ?? 0) - (a.efficiency.output_tokens_per_s_per_gpu ?? 0);
}

/** Numbers the configurations that have completed. Of two equal ones, the earlier comes first. */
export function withRanks<Config extends Contender>(configs: readonly Config[], metric: RankMetric): Config[] {
  const order = byMerit(metric);
  const ranked = configs
    .flatMap(({ config, outcome, result }) =>
      outcome === 'completed' && result !== null && result.value !== null ? { config, result } : [],
    )
    .sort((a, b) => order(a.result, b.result));
  const ranks = new Map(ranked.map(({ config }, index) => [config, index + 1]));
  return configs.map((each) => ({ ...each, rank: ranks.get(each.config) ?? null }));
}

function rankValue(part: FiguresWithSlo, efficiency: Efficiency, metric: RankMetric): number | null {
  if (metric === 'cost') return efficiency.cost_per_million_output_tokens;
  if (metric === 'tokens_per_user') return efficiency.output_tokens_per_s_per_user;
  const value = figureValue(part, metric);
  return value !== null && higherIsBetter(metric) ? value / efficiency.count : value;
}
