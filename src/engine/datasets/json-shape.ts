import type { Token } from 'stream-json/core/parser.js';
import { BadRow, columnKey } from './columns.js';
import type { WantedColumns } from './file-record.js';
import { JsonTokens } from './json-tokens.js';
import { withoutCtrlZ } from './text.js';

/** The rows of a JSON file are one to a line, one after another, in an array, or in an object's array. */
export type JsonShape = { kind: 'lines' | 'values' | 'array' } | { kind: 'wrapped'; key: string };

/** A member of the outermost object, with the tokens of its value's outer levels. */
type Member = { key: string; tokens: Token['name'][] };

/** Detects the shape from the start of the text. `isJsonl` is what the file's name says. */
export function jsonShape(head: string, isJsonl: boolean, expected: WantedColumns): JsonShape {
  const text = withoutCtrlZ(head).trim();
  if (!/^[[{]/.test(text)) return { kind: 'lines' };
  const { members, isOneLine, isAlone } = firstValue(text);
  if (text.startsWith('[')) {
    const isRow = isOneLine && (!isAlone || (isJsonl && !/^\[\s*\{/.test(text)));
    return { kind: isRow ? 'lines' : 'array' };
  }
  const key = isAlone && !(isJsonl && isOneLine) ? wrappedKey(members, expected) : undefined;
  if (key !== undefined) return { kind: 'wrapped', key };
  // A first row that is cut short seems to continue on the next line, where the second row starts.
  return { kind: isOneLine || /^.*\n\{/.test(text) ? 'lines' : 'values' };
}

function firstValue(text: string): { members: Member[]; isOneLine: boolean; isAlone: boolean } {
  const members: Member[] = [];
  const lines = text.split('\n');
  let [count, values] = [0, 0];
  const json = new JsonTokens((token) => {
    if (json.depth === 0 && token.name.startsWith('start')) values++;
    if (json.depth === 1 && token.name === 'keyValue') members.push({ key: token.value, tokens: [] });
    else if (json.depth <= 2) members.at(-1)?.tokens.push(token.name);
  });
  try {
    do json.write(`${lines[count++]}${count < lines.length ? '\n' : ''}`);
    while (json.depth > 0 && values === 1 && count < lines.length);
  } catch (error) {
    // The reader meets the same error, and reports its line.
    if (!(error instanceof BadRow)) throw error;
  }
  const isAlone = values === 1 && (count === lines.length || (count > 1 && json.depth > 0));
  return { members, isOneLine: count === 1, isAlone };
}

/** Finds the key of an object's array of rows. An object that has a wanted column is itself a row. */
function wrappedKey(members: Member[], { columns, lines }: WantedColumns): string | undefined {
  const wanted = columns.map(columnKey);
  if (members.some(({ key }) => wanted.includes(columnKey(key)))) return undefined;
  const listsOf = (item: Token['name']): Member[] =>
    members.filter(({ tokens }) => tokens[0] === 'startArray' && tokens[1] === item);
  const texts = listsOf('stringValue');
  const takesTexts = texts.length === 1 && (lines || wanted.length > 0);
  return (listsOf('startObject')[0] ?? (takesTexts ? texts[0] : undefined))?.key;
}
