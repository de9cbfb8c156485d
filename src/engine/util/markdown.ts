// These functions keep users' text from becoming markup, a link or a mention.
import { UNKNOWN } from './format.js';
import { oneLine } from './text.js';

const LONGEST_PROSE = 2000;
const PLAIN_WORD = /^[\p{L}\p{N}(),.:;%'"/=+×–…-]*$/u;
/** A word of plain characters can still be a link, an emoji, or a flag whose hyphens a renderer would join. */
const SPECIAL_WORD = /:.|www\.|--/i;
const LIST_MARKER = /^(\d+[.)]|[-+=]+)$/;

export function code(text: string | null, maxLength?: number): string {
  const line = oneLine(text ?? '', maxLength);
  if (line === '') return UNKNOWN;
  const longest = longestBackticks(line);
  const [fence, gap] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return fence + gap + line + gap + fence;
}

/** Renderers disagree about a `|` in a table's code span, so such text is written as HTML. */
export function codeInTable(text: string | null, maxLength?: number): string {
  const line = oneLine(text ?? '', maxLength);
  if (!line.includes('|')) return code(line, maxLength);
  return `<code>${line.replace(/[^\p{L}\p{N} ]/gu, (symbol) => `&#${symbol.codePointAt(0)};`)}</code>`;
}

export function codeBlock(text: string, language: string): string {
  const fence = '`'.repeat(Math.max(3, longestBackticks(text) + 1));
  return `${fence}${language}\n${text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '')}\n${fence}`;
}

/** Formats a message that may quote users' text. An indented line is quoted output, and is kept as it is. */
export function prose(text: string): string {
  return text
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => (/^\s/.test(line) ? code(line) : sentence(line)))
    .join('<br>');
}

export function list(items: readonly string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

export function tableRows(rows: readonly string[][]): string {
  return rows.map((row) => `| ${row.join(' | ')} |`).join('\n');
}

function longestBackticks(text: string): number {
  return Math.max(0, ...(text.match(/`+/g) ?? []).map((run) => run.length));
}

/** Each word that could be markup becomes a code span. */
function sentence(text: string): string {
  return oneLine(text, LONGEST_PROSE)
    .split(/ +/)
    .map((word, index) => {
      if (index === 0 && LIST_MARKER.test(word)) return code(word);
      const [before, core, after] = splitPunctuation(word);
      return PLAIN_WORD.test(core) && !SPECIAL_WORD.test(core) ? word : before + code(core, LONGEST_PROSE) + after;
    })
    .join(' ');
}

/** Splits a word from the punctuation around it. A parenthesis whose partner is inside the word stays in it. */
function splitPunctuation(word: string): [before: string, core: string, after: string] {
  const [, before = '', core = ''] = /^([("]*)(.*?)[.,;:?!)"]*$/.exec(word) ?? [];
  let [start, end] = [before.length, before.length + core.length];
  let unclosed = core.split('(').length - core.split(')').length;
  for (; unclosed > 0 && word.includes(')', end); unclosed--) end = word.indexOf(')', end) + 1;
  for (; unclosed < 0 && word.slice(0, start).includes('('); unclosed++) start = word.lastIndexOf('(', start - 1);
  return [word.slice(0, start), word.slice(start, end), word.slice(end)];
}
