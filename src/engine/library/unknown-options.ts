import type { Warning } from '../protocol/report.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';

/**
 * Warns of the keys of `given` that a function of the library does not know, through `process.emitWarning`, and
 * returns those warnings. `hintFor` may explain a key better than a guess at its spelling does.
 */
export function warnOfUnknownOptions(
  subject: string,
  given: unknown,
  known: readonly string[],
  hintFor: (name: string) => string | undefined = () => undefined,
): Warning[] {
  if (given === undefined || given === null) return [];
  const listed = known.length === 0 ? 'It takes none.' : `Its options are ${known.join(', ')}.`;
  if (!isRecord(given)) return [emitIgnored(`${subject} ignores its options, which are not an object. ${listed}`)];
  return Object.keys(given)
    .filter((name) => !known.includes(name) && given[name] !== undefined)
    .map((name) => {
      const hint = hintFor(name) ?? (didYouMean(name, known) || ` ${listed}`);
      return emitIgnored(`${subject} ignores the unknown option "${oneLine(name, 60)}".${hint}`);
    });
}

/** Tells a program that the library does not use something that it was given. */
export function emitIgnored(message: string): Warning {
  const code = 'option_ignored';
  process.emitWarning(message, { type: 'BenchtopWarning', code });
  return { code, message };
}
