import type { Plan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { formatInteger, pluralize } from '../util/format.js';
import { highestConcurrency } from './load.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';

/**
 * A run with fewer requests or conversations than its concurrency never reaches that load. Steps of conversations are
 * refused for it, since they would all measure the same load under different names.
 */
export function checkConcurrencyIsReached(
  { load, length, steps, conversations, target }: Plan,
  settings: Settings,
): Warning[] {
  const concurrency = highestConcurrency(settings);
  if (target.kind === 'command' || load.mode !== 'concurrency' || concurrency === null || length.samples === null)
    return [];
  const turns = conversations?.mean_turns ?? 1;
  const started = Math.ceil(length.samples / turns);
  if (started >= concurrency) return [];
  const problem = `Concurrency ${concurrency} cannot be reached with ${pluralize(started, conversations ? 'conversation' : 'request')}.`;
  const step = `Give --duration, or --samples of at least ${formatInteger(Math.ceil(concurrency * turns))}.`;
  if (steps && conversations) throw new OptionError(['samples', 'duration'], `${problem}\n${step}`);
  return [{ code: 'concurrency_not_reached', message: `${problem} ${step}` }];
}
