import { placeholdersIn, usesLine } from '../util/placeholders.js';
import { shellWords } from '../util/text.js';

/** Operators, expansions and a leading assignment mean something only to a shell. */
const SHELL_SYNTAX = /[|&;<>`$*\n]|^\w+=\S*\s/;

export function needsShell(text: string): boolean {
  return SHELL_SYNTAX.test(text);
}

/** Lists the placeholders that stand for a row's values. The name of `{}` is empty. */
export function columnsIn(texts: string[], own: readonly string[]): string[] {
  return [...placeholdersIn(texts).filter((name) => !own.includes(name)), ...(usesLine(texts) ? [''] : [])];
}

/** Writes a call of the shell in which the script gets the columns as arguments. */
export function shellCall(shell: string, script: string, columns: string[]): string {
  if (columns.length === 0) return shellWords([shell, '-c', script]);
  const safe = columns.reduce(
    (text, name, at) => spellingsOf(name).reduce((each, form) => each.replaceAll(form, `"$${at + 1}"`), text),
    script,
  );
  return `${shellWords([shell, '-c', safe, '_'])} ${columns.map((name) => `{${name}}`).join(' ')}`;
}

/** Says what to write instead of a script with columns in it. A script that is only a column is meant to be run. */
export function scriptAdvice(shell: string, script: string, columns: string[]): string {
  const whole = columns.find((name) => spellingsOf(name).includes(script.trim()));
  if (whole === undefined) return `Pass them as arguments: ${shellCall(shell, script, columns)}`;
  if (whole === '')
    return 'To run each line in a shell, leave out --dataset and the command: benchtop run --commands FILE';
  return `If each value is a command, write: ${shellCall(shell, `eval {${whole}}`, columns)}\nOr put them on the lines of a file, for --commands FILE.`;
}

function spellingsOf(name: string): string[] {
  return [`"{${name}}"`, `'{${name}}'`, `{${name}}`];
}
