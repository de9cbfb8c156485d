// The summary, the dashboard, the HTML and the Markdown word a grid's results with these functions.
import { formatFixed, formatLatency, formatNumber, formatShare, UNKNOWN } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { figureName, higherIsBetter, type RankMetric } from './figure-keys.js';
import { describeLoad } from './load.js';
import type { Params } from './plan.js';
import type { Best, ConfigPoint, ConfigResult, Efficiency, StageFigures } from './report.js';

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
  return unitName(configs.find(({ result }) => result !== null)?.result?.efficiency);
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

/** Returns the sentence that names the winner, followed by those that qualify it. */
export function describeBest(best: Best, configs: readonly ConfigPoint[], metric: RankMetric): string[] {
  const [winner, second] = [best.config, best.runner_up].map((wanted) =>
    configs.find(({ config }) => config === wanted),
  );
  if (!winner?.result) return [];
  const { stage, met } = winner.result;
  const waiting = configs.some(({ outcome }) => outcome === 'unfinished' || outcome === 'not_started');
  const lengths = LENGTH_PARAMS.filter((name) => new Set(configs.map(({ params }) => params[name])).size > 1);
  return [
    `${describeParams(winner.params)} (configuration ${winner.config}): ${describeResult(winner.result, metric)}, in stage ${stage}.`,
    second && describeLead(best, second),
    met === false && 'No configuration met the SLO.',
    waiting && 'Some configurations have not run to their end. Run them with benchtop continue.',
    lengths.length > 0 &&
      `The configurations differ in ${lengths.join(' and ')}, so they did not all do the same work.`,
  ].filter((sentence) => typeof sentence === 'string');
}

function describeLead({ lead, clear }: Best, second: ConfigPoint): string {
  const name = describeParams(second.params);
  const fault =
    second.result?.met === false
      ? 'missed the SLO'
      : second.result?.error_rate
        ? 'had failed requests'
        : 'is far behind';
  if (lead === null) return `The runner-up, ${name}, ${fault}.`;
  const share = `${formatNumber(Math.round(1000 * lead) / 10)}%`;
  if (clear) return `It is ${share} ahead of the runner-up, ${name}.`;
  return `It is not clearly ahead of the runner-up, ${name}: a lead of ${share} may be noise. Run longer or at a higher load to tell them apart.`;
}
