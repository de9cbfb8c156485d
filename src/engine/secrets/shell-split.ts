/** A word of a shell script, with its quotes and escapes resolved. */
interface ShellWord {
  text: string;
  /** The position of each character in the script. */
  offsets: number[];
}

const SHELL_SEPARATOR = /[\s;&|()<>`]/;
const JSON_SEPARATOR = /[\s{}[\],:]/;
/** A script may start with a bracket and a quote too, as in `[ "$A" = 1 ]`, but has no colon or comma next. */
const JSON_START = /^\s*[{[][\s{[]*(["'])[^"']*\1\s*[:,]/;

/**
 * Splits a script into words as a shell would, expanding nothing, or JSON into its keys and values. A quote that never
 * closes runs to the end.
 */
export function splitScript(script: string): ShellWord[] {
  const separator = JSON_START.test(script) ? JSON_SEPARATOR : SHELL_SEPARATOR;
  const words: ShellWord[] = [];
  let word: ShellWord | null = null;
  let quote: string | null = null;
  for (let at = 0; at < script.length; at++) {
    const char = script.charAt(at);
    const isContinuation = char === '\\' && quote === null && script[at + 1] === '\n';
    if (isContinuation || (quote === null && separator.test(char))) {
      word = null;
      continue;
    }
    if (word === null) {
      word = { text: '', offsets: [] };
      words.push(word);
    }
    if (char === quote) quote = null;
    else if (quote === null && (char === '"' || char === "'")) quote = char;
    else {
      const escapes = quote === null || (quote === '"' && /["\\$`]/.test(script.charAt(at + 1)));
      if (char === '\\' && escapes && at + 1 < script.length) at++;
      word.text += script.charAt(at);
      word.offsets.push(at);
    }
  }
  return words;
}
