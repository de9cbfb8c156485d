import { splitScript } from '../secrets/shell-split.js';

const FLAG = /^--?[a-z]/i;

/**
 * Returns, for each command, the words that are not in all the commands, or `null` if it has none. A value comes with
 * its flag, since "64" alone says nothing.
 */
export function differingWords(commands: (string | null)[]): (string | null)[] {
  const present = commands.filter((command) => command !== null).map(phrasesOf);
  if (present.length < 2) return commands;
  const counts = present.map(countsOf);
  const differing = commands.map((command) => {
    const seen = new Map<string, number>();
    const own = phrasesOf(command ?? '').filter((phrase) => {
      const occurrence = (seen.get(phrase) ?? 0) + 1;
      seen.set(phrase, occurrence);
      return counts.some((each) => (each.get(phrase) ?? 0) < occurrence);
    });
    return own.join(' ') || null;
  });
  // If only the order of the words differs, only the whole commands show it.
  return differing.some((words) => words !== null) ? differing : commands;
}

/** A quoted script, as after `sh -c`, is split too, so that one changed word does not show all of it. */
function phrasesOf(command: string): string[] {
  const words = splitScript(command).flatMap(({ text }) => text.match(/\S+/g) ?? ["''"]);
  const phrases: string[] = [];
  for (const word of words) {
    const last = phrases.at(-1) ?? '';
    if (FLAG.test(last) && !/[ =]/.test(last) && !FLAG.test(word)) phrases[phrases.length - 1] = `${last} ${word}`;
    else phrases.push(word);
  }
  return phrases;
}

function countsOf(phrases: string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const phrase of phrases) counts.set(phrase, (counts.get(phrase) ?? 0) + 1);
  return counts;
}
