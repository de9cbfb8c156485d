import { changeOf } from '../intervals/change.js';
import type { Estimate } from '../intervals/estimates.js';
import { advantage, type Contender, figureBehind, heldLoad, isHigherBetter } from '../metrics/ranking.js';
import { higherIsBetter, type RankMetric } from '../protocol/figure-keys.js';
import type { Best, ConfigResult } from '../protocol/report.js';

/** Two starts of one server can differ by this share, which no interval within a run shows. A search is no finer. */
const LEAST_LEAD = 0.05;
/** Without an interval, a winner is clear only if it is better by this share. */
const PLAIN_LEAD = 0.5;
const ALPHA = 0.05;

/** Returns a stage's value and noise for the figure that the ranking rests on. */
export type Estimator = (stage: number) => Estimate | undefined;

export function bestOf(configs: Contender[], metric: RankMetric, estimate: Estimator): Best | null {
  const [winner, second] = configs.filter(({ rank }) => rank !== null).sort((a, b) => (a.rank ?? 0) - (b.rank ?? 0));
  if (!winner?.result) return null;
  const best = { config: winner.config, stage: winner.result.stage, runner_up: second?.config ?? null };
  if (!second?.result) return { ...best, lead: null, clear: null };
  if (heldLoad(winner.result) !== heldLoad(second.result)) return { ...best, lead: null, clear: true };
  const lead = advantage(metric, winner.result.value ?? 0, second.result.value ?? 0) - 1;
  const clear =
    lead >= LEAST_LEAD && (exceedsNoise(winner.result, second.result, metric, estimate) ?? lead >= PLAIN_LEAD);
  // A time that is half as long is 50% better, and not 100%.
  const share = isHigherBetter(metric) ? lead : lead / (1 + lead);
  return { ...best, lead: Number.isFinite(lead) ? share : null, clear };
}

/** Uses the intervals of `compare`. It returns `null` if the stages are too short for one. */
function exceedsNoise(
  winner: ConfigResult,
  second: ConfigResult,
  metric: RankMetric,
  estimate: Estimator,
): boolean | null {
  const figure = figureBehind(metric);
  const [from, to] = [estimate(second.stage), estimate(winner.stage)];
  const interval = from && to && changeOf(figure, from, to, ALPHA).interval;
  if (!interval) return null;
  // A rate is ranked per GPU, so the winner's must be higher by more than its number of GPUs is.
  return higherIsBetter(figure) ? 1 + interval[0] > winner.efficiency.count / second.efficiency.count : interval[1] < 0;
}
