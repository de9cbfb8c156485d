import { toAscii } from '../text/ascii.js';
import type { Theme } from './theme.js';

/** The escape sequence that sets colours and attributes. */
export const SGR = new RegExp(`${'\x1b'}\\[([\\d;]*)m`, 'g');
const PARAMETER = /[34]8;(?:5;\d+|2;\d+;\d+;\d+)|\d+/g;
const INVERSE = '7';
/** Cyan and yellow are hard to read on white. */
const ON_LIGHT: Record<string, string> = { 36: '34', 33: '38;5;130' };

/** A stretch of text in one style. `sgr` holds every parameter that is in force, such as `1;36`. */
export interface Span {
  text: string;
  sgr: string;
}

/** Splits a row of Ink's output by style, and adapts it to what the terminal can show. No control character passes. */
export function spansOf(row: string, theme: Theme): Span[] {
  const spans: Span[] = [];
  let active: string[] = [];
  // The split leaves texts at even places, and parameters at odd ones.
  for (const [place, part] of row.split(SGR).entries()) {
    if (place % 2 === 1) active = (part.match(PARAMETER) ?? ['0']).reduce(applyParameter, active);
    else if (part !== '') {
      const text = part.replace(/\p{Cc}/gu, '');
      spans.push({ text: theme.ascii ? toAscii(text) : text, sgr: themed(active, theme).join(';') });
    }
  }
  return spans;
}

/** Adapts a frame that is printed once instead of painted. */
export function themedFrame(frame: string, theme: Theme): string {
  const print = ({ text, sgr }: Span): string => (sgr === '' ? text : `\x1b[${sgr}m${text}\x1b[0m`);
  return frame.replace(/^.*$/gm, (row) => spansOf(row, theme).map(print).join('').trimEnd());
}

function applyParameter(active: string[], parameter: string): string[] {
  if (parameter === '0') return [];
  const reset = resetOf(parameter);
  if (parameter === reset) return active.filter((each) => resetOf(each) !== reset);
  // Bold and dim share their reset, yet neither replaces the other.
  const kept = active.filter((each) => (reset === '22' ? each !== parameter : resetOf(each) !== reset));
  return [...kept, parameter].sort();
}

/** Returns the parameter that undoes this one. */
function resetOf(parameter: string): string {
  const code = Number.parseInt(parameter, 10);
  if (code < 10) return code === 1 ? '22' : `2${code}`;
  if (code < 30) return parameter;
  return code < 40 || (code >= 90 && code < 100) ? '39' : '49';
}

/** Without colour, inverse text stays, so that a selection still shows. */
function themed(active: string[], { colour, theme }: Theme): string[] {
  if (!colour) return active.filter((each) => each === INVERSE);
  return theme === 'light' ? active.map((each) => ON_LIGHT[each] ?? each) : active;
}
