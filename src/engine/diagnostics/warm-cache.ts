import type { EndedSample } from '../protocol/attempt.js';
import type { Workload } from '../protocol/events.js';
import type { Load } from '../protocol/load.js';
import type { Warning } from '../protocol/report.js';
import { formatPercent, pluralize } from '../util/format.js';
import { checkStages } from './warning-text.js';

/** A chat template adds fewer tokens than this to a prompt. */
const TEMPLATE_TOKENS = 100;
const WARM_SHARE = 0.2;

/** Tells which prompts the servers have seen before. The stages of one configuration share it. */
export interface CacheHistory {
  /** An earlier configuration has sent them the dataset. */
  isWarm: boolean;
  /** The lowest id of a sample or conversation that they are known to have had. */
  firstRow: number;
}

/** Counts the input tokens of one stage, and those that came from a prefix cache without the workload asking for it. */
export class UnintendedHits {
  total = 0;
  /** The server reported these as cached. */
  cached = 0;
  /** These were sent before, and the server's counts cannot tell whether that caused a hit. */
  repeated = 0;

  constructor(private readonly history: CacheHistory) {}

  add(ended: EndedSample, workload: Workload | null): void {
    const { sample, conversation = null, input_tokens: tokens, cached_tokens: cached } = ended;
    if (tokens === null) return;
    const { history } = this;
    const rows = workload?.cycle_rows ?? Number.POSITIVE_INFINITY;
    const row = conversation ?? sample;
    history.firstRow = Math.min(history.firstRow, row);
    const wasSent = row - history.firstRow >= rows || (history.isWarm && Number.isFinite(rows));
    const isRepeat = wasSent && tokens > TEMPLATE_TOKENS;
    this.total += tokens;
    // A conversation is meant to find its own history in the cache, but not that of an earlier pass.
    if (conversation !== null) this.repeated += isRepeat && cached !== 0 ? tokens : 0;
    else if (workload?.shares_prefixes) return;
    else if (cached === null) this.repeated += isRepeat ? tokens : 0;
    // A server always recomputes the last token, so all but one is the whole prompt.
    else if (cached > TEMPLATE_TOKENS || cached >= tokens - 1) this.cached += cached;
  }
}

/** Returns one warning at most, and prefers the hits that the server reported. */
export function cacheWarnings(
  stages: { stage: number; load: Load; hits: UnintendedHits }[],
  workload: Workload | null,
): Warning[] {
  const check = (key: 'cached' | 'repeated', headline: string, predicate: string): Warning[] =>
    checkStages(stages, {
      code: 'warm_cache',
      headline,
      severity: ({ hits }) => (hits[key] > 0 && hits[key] >= WARM_SHARE * hits.total ? hits[key] / hits.total : 0),
      evidence: ({ hits }) =>
        `${formatPercent((100 * hits[key]) / hits.total)} of ${pluralize(hits.total, 'input token')} ${predicate}.`,
      advice: 'If your real traffic has fewer hits, use prompts that the server has not seen.',
    });
  const rows = pluralize(workload?.cycle_rows ?? 0, 'row');
  return [
    ...check('cached', "The server's prefix cache was warm, so TTFT reads low.", 'came from the cache'),
    ...check(
      'repeated',
      "Prompts were repeated, so the server's prefix cache may be warm.",
      `were repeats, because the dataset has ${rows}`,
    ),
  ].slice(0, 1);
}
