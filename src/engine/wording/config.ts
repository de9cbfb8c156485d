// The summary, the dashboard, the HTML and the Markdown word a grid's results with these functions.

import { figureName, higherIsBetter, type RankMetric } from '../protocol/figure-keys.js';
import { describeLoad } from '../protocol/load.js';
import type { Params } from '../protocol/plan.js';
import type { ConfigPoint, ConfigResult, Efficiency, StageFigures } from '../protocol/report.js';
import { formatFixed, formatLatency, formatNumber, formatShare, UNKNOWN } from '../util/format.js';
import { oneLine } from '../util/text.js';

/** These names of a grid change the requests, and not the server. */
export const LENGTH_PARAMS = ['input-tokens', 'output-tokens', 'prefix-tokens'] as const;

const UNRANKED_ORDER: ConfigPoint['outcome'][] = ['unfinished', 'completed', 'failed', 'skipped', 'not_started'];

/** "seqs=64 gpus-per-worker=2". */
export function describeParams(params: Params): string {
  return oneLine(
    Object.entries(params)
      .map(([name, value]) => `${name}=${value}`)
      .join(' '),
  );
}

/** "Configuration 2 (seqs=64)". */
export function configName({ config, params }: Pick<ConfigPoint, 'config' | 'params'>): string {
  return `Configuration ${config} (${describeParams(params)})`;
}

/** Puts the ranked configurations first, and the others by their outcome. */
export function inRankOrder<Config extends ConfigPoint>(configs: readonly Config[]): Config[] {
  const place = ({ rank, outcome }: Config): number => rank ?? configs.length + 1 + UNRANKED_ORDER.indexOf(outcome);
  return configs.toSorted((a, b) => place(a) - place(b));
}

/** Whether a stage ran its full length, so that it may be ranked or drawn on a curve. */
export function isWholeStage({ skipped, superseded }: StageFigures): boolean {
  return !skipped && !superseded;
}

/** Returns "GPU", or "worker" if the configurations have no GPUs. */
export function unitOf(configs: readonly ConfigPoint[]): string {
  const measured = configs.find(({ result }) => result !== null)?.result?.efficiency;
  return measured || configs.some(({ gpus }) => gpus.flat().length > 0) ? unitName(measured) : 'worker';
}

/** Returns the lengths that a configuration's requests have. Only configurations with the same did the same work. */
export function workloadOf({ params }: Pick<ConfigPoint, 'params'>): string {
  return describeParams(Object.fromEntries(Object.entries(params).filter(([name]) => isLengthParam(name))));
}

export function isLengthParam(name: string): boolean {
  return LENGTH_PARAMS.some((each) => each === name);
}

export function unitName(efficiency: Efficiency | null | undefined): string {
  return efficiency?.per === 'worker' ? 'worker' : 'GPU';
}

/** "goodput/s per GPU", "TTFT p99". */
export function rankTitle(metric: RankMetric, unit: string): string {
  if (metric === 'cost') return 'cost per 1M output tokens';
  if (metric === 'tokens_per_user') return 'tok/s per user';
  return figureName(metric, 'request') + (higherIsBetter(metric) ? ` per ${unit}` : '');
}

export function formatRankValue(metric: RankMetric, value: number | null): string {
  if (metric === 'cost') return formatCost(value);
  if (metric === 'error_rate') return formatShare(value);
  return metric === 'tokens_per_user' || higherIsBetter(metric) ? formatFixed(value) : formatLatency(value);
}

/** Returns the cost of a million output tokens, or for an API that generates none, of a million input tokens. */
export function mainCost(efficiency: Efficiency | null | undefined): number | null {
  return efficiency?.cost_per_million_output_tokens ?? efficiency?.cost_per_million_tokens ?? null;
}

/** The cost is in the currency of `--gpu-price`, so it has no sign. */
export function formatCost(cost: number | null): string {
  return cost !== null && cost < 1 ? formatNumber(cost) : formatFixed(cost);
}

/** Returns a configuration's outcome for a table, or for a completed one, its verdict on the SLO. */
export function configState({ outcome, result }: ConfigPoint): string {
  if (outcome !== 'completed') return outcome.replace('_', ' ');
  if (result === null) return UNKNOWN;
  return result.met === null ? outcome : `SLO ${result.met ? 'met' : 'missed'}`;
}

/** "goodput/s per GPU was 15.7 at concurrency 64". */
export function describeResult({ value, load, efficiency }: ConfigResult, metric: RankMetric): string {
  return `${rankTitle(metric, unitName(efficiency))} was ${formatRankValue(metric, value)} at ${describeLoad(load)}`;
}
