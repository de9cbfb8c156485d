import type { Comparison } from '../../../../engine/compare/comparison.js';
import * as markdown from '../../../../engine/util/markdown.js';
import { describeParams } from '../../../../engine/wording/config.js';
import { LONGEST_SETTING, type Quote } from './text.js';

export function titled(title: string | undefined, body: string): string {
  return title === undefined ? '' : `**${title}**\n\n${body}`.trimEnd();
}

/** Formats a table, with its clear verdicts in bold. The cells must already be safe. */
export function markdownTable(rows: string[][]): string {
  const marked = (cell: string): string => (cell === 'better' || cell === 'worse' ? `**${cell}**` : cell);
  return markdown.tableRows(rows.map((row) => row.map(marked)));
}

export function code(text: string | null): string {
  return markdown.code(text, LONGEST_SETTING);
}

export function codeInTable(text: string): string {
  return markdown.codeInTable(text, LONGEST_SETTING);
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
