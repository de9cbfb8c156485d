import { commandSpans } from '../../secrets/command-words.js';
import { withSpansRedacted } from '../../secrets/redactor.js';
import { oneLine } from '../../util/text.js';

/** The most characters of a command line that are shown. */
const SHOWN_LENGTH = 4096;
/** The search for secrets goes further, so that one that crosses the cut is still recognised. */
const SEARCHED_LENGTH = 3 * SHOWN_LENGTH;

/** Splits the text of /proc/PID/cmdline into arguments that are safe to show. */
export function safeArguments(commandLine: string): string[] {
  const words = commandLine.slice(0, SEARCHED_LENGTH).split('\0');
  // The last argument ends with a NUL, and a process that sets its own title pads it with more.
  while (words.at(-1) === '') words.pop();
  const spans = commandSpans(words);
  const shown: string[] = [];
  let room = SHOWN_LENGTH;
  for (const [index, word] of words.entries()) {
    const kept = word.slice(0, Math.max(0, room));
    const secrets = (spans[index] ?? []).filter(([from]) => from < kept.length);
    const safe = oneLine(withSpansRedacted(kept, secrets), SEARCHED_LENGTH);
    if (word.length > room) return [...shown, `${safe}…`];
    shown.push(safe);
    room -= word.length + 1;
  }
  return shown;
}
