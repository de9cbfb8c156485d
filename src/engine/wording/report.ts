// The summary, the dashboard and the HTML word a report with these functions.

import type { TokenSource } from '../protocol/attempt.js';
import { describeLoad } from '../protocol/load.js';
import { type MaxLoad, nounOf, type Report, runsJobs, type StageFigures, type Warning } from '../protocol/report.js';
import { formatFixed, formatInteger, pluralize } from '../util/format.js';
import { rateUnit } from '../util/rate-unit.js';
import { formatCost, unitName } from './config.js';

export const TOKEN_SOURCES: Record<TokenSource, string> = {
  usage: "the server's count",
  tokenizer: 'counted by the tokenizer',
  chunks: 'chunks, not tokens',
};

/** "3 concurrency 8, skipped". */
export function stageLabel({ stage, load, skipped, superseded }: StageFigures): string {
  return `${stage} ${describeLoad(load)}${skipped ? ', skipped' : ''}${superseded ? ', superseded' : ''}`;
}

/** Returns a line for the report's conversations, or `null` if it has none. */
export function describeConversations({
  conversations,
  samples,
}: Pick<Report, 'conversations' | 'samples'>): string | null {
  if (conversations === undefined) return null;
  const { started, completed, turns_not_sent: notSent } = conversations;
  const lost = notSent > 0 ? `, ${pluralize(notSent, 'turn')} never sent after a turn that did not complete` : '';
  const cutOff =
    completed < started && samples.completed === samples.issued ? ', and the load ended during the others' : '';
  return `${formatInteger(completed)} of ${formatInteger(started)} completed${lost}${cutOff}`;
}

/** Returns labelled lines with the rates for one user and one GPU, and the cost. What is unknown is left out. */
export function efficiencyLines({ efficiency, throughput }: Pick<Report, 'efficiency' | 'throughput'>): string[][] {
  if (!efficiency) return [];
  const unit = unitName(efficiency);
  const known = (figures: [number | null, string][], format: (value: number) => string): string =>
    figures.flatMap(([value, name]) => (value === null ? [] : `${format(value)} ${name}`)).join(', ');
  const rates = known(
    [
      [efficiency.output_tokens_per_s_per_user, 'output per user'],
      [efficiency.output_tokens_per_s_per_gpu, `output per ${unit}`],
      [throughput.inputs_per_s ? null : (throughput.input_tokens_per_s ?? null), 'input in all'],
    ],
    formatFixed,
  );
  const costs = known(
    [
      [efficiency.cost_per_million_output_tokens, 'per million output tokens'],
      [efficiency.cost_per_million_tokens, 'per million tokens with the input'],
    ],
    formatCost,
  );
  const price = `${pluralize(efficiency.count, unit)} at ${efficiency.gpu_price} an hour`;
  return [
    ['Tokens/s', rates],
    ['Cost', efficiency.gpu_price === null ? '' : `${costs || 'unknown without token counts'} (${price})`],
  ].filter(([, text]) => text !== '');
}

/** Returns the unit of a report's throughput. Slow jobs are counted by the minute or the hour. */
export function reportRate(report: Report): { unit: string; scaled(perSecond: number | null): number | null } {
  const { scale, unit } = rateUnit(runsJobs(report) ? report.throughput.samples_per_s : null);
  return { unit, scaled: (perSecond) => (perSecond === null ? null : perSecond * scale) };
}

/** Returns what screens call the time from the start of a sample to its end. */
export function latencyName(report: Pick<Report, 'target'>): 'duration' | 'latency' {
  return runsJobs(report) ? 'duration' : 'latency';
}

/** Leaves out a warning that the session's failure quotes in full, so that it is not shown twice. */
export function warningsToShow({ warnings, failure }: Report): Warning[] {
  return warnings.filter(({ message }) => !failure?.includes(message));
}

/** Returns the caveats of a search's or a ramp's result, as clauses. */
export function maxLoadNotes(
  { method = 'search', knob, value, missed_value, complete }: MaxLoad,
  warnings: Warning[],
): string[] {
  const lowest = knob === 'concurrency' && missed_value === 1;
  return [
    !complete && `the ${method} is unfinished`,
    complete && value === null && (lowest ? 'no load is lower, so this SLO cannot be met' : 'lower the range'),
    complete && missed_value === null && 'no higher load was tried, so raise the range',
    warnings.some(({ code }) => code === 'short_search') && 'the answer may be too high',
  ].filter((note) => note !== false);
}

/** Why a gate has no value, as a clause. */
export function unknownGateCause(bound: string, report: Report): string {
  const hidden = /^(.*:)?tpot[^:]*$/.test(bound) && report.warnings.some(({ code }) => code === 'tokens_hidden');
  return hidden ? 'TPOT is unknown, because tokens were hidden' : `too few ${nounOf(report)}s completed`;
}
