import type { Comparison } from '../../../engine/compare/comparison.js';
import { describeParams } from '../../../engine/protocol/config-words.js';
import { UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { LONGEST_SETTING, type Quote } from './compare-text.js';

export function titled(title: string | undefined, body: string): string {
  return title === undefined ? '' : `**${title}**\n\n${body}`.trimEnd();
}

export function list(items: string[]): string {
  return items.map((item) => `- ${item}`).join('\n');
}

/** Formats a table, with its clear verdicts in bold. The cells must already be safe. */
export function markdownTable(rows: string[][]): string {
  const marked = (cell: string): string => (cell === 'better' || cell === 'worse' ? `**${cell}**` : cell);
  return rows.map((row) => `| ${row.map(marked).join(' | ')} |`).join('\n');
}

/** A code span keeps text from becoming markup, a link or a mention. */
export function code(text: string | null): string {
  const line = oneLine(text ?? '', LONGEST_SETTING);
  if (line === '') return UNKNOWN;
  const longest = Math.max(0, ...(line.match(/`+/g) ?? []).map((run) => run.length));
  const [fence, gap] = ['`'.repeat(longest + 1), longest > 0 ? ' ' : ''];
  return fence + gap + line + gap + fence;
}

/** Renderers disagree about a `|` in a table's code span, so such text is written with character references. */
export function codeInTable(text: string): string {
  if (!text.includes('|')) return code(text);
  const escaped = oneLine(text, LONGEST_SETTING).replace(/[!-/:-@[-`{-~]/g, (char) => `&#${char.charCodeAt(0)};`);
  return `<code>${escaped}</code>`;
}

/** Returns a function that puts a grid's configurations, which are the user's text, into code spans within a sentence. */
export function configQuoter({ a, b, stages }: Comparison): Quote {
  const sides = [a.winner, b.winner, ...stages.flatMap((stage) => [stage.a, stage.b])];
  const names = [...new Set(sides.flatMap((side) => (side?.params ? describeParams(side.params) : [])))]
    .filter((name) => name !== '')
    .sort((first, second) => second.length - first.length);
  if (names.length === 0) return String;
  const pattern = new RegExp(names.map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  return (sentence) => sentence.replace(pattern, (name) => code(name));
}
