import { messageOf } from '../util/errors.js';
import { closingQuote, isTooDeep, MAX_DEPTH, parseExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { BadRow } from './columns.js';
import type { FileRecord } from './file-record.js';
import { type Line, lineError } from './text.js';

export const TOO_DEEP = `JSON may be nested ${MAX_DEPTH} levels deep at most.\nFlatten or remove the row.`;

/** Parses one row or cell. `step` says what to do if it is not valid. */
export function parseJson(source: string, step: string): unknown {
  if (isTooDeep(source)) throw new BadRow(TOO_DEEP);
  try {
    return parseExact(source);
  } catch (error) {
    throw new BadRow(`not valid JSON (${oneLine(messageOf(error), 120)}).\n${step}`);
  }
}

/** A table can hold a list or an object only as JSON text. */
export function unpacked(cell: unknown): unknown {
  return typeof cell === 'string' && /^\s*(\[\s*[\]{\d]|\{\s*["'])/.test(cell)
    ? parseJson(cell, 'Write the cell as JSON, with double quotes, or save the file as JSONL.')
    : cell;
}

/** Like `unpacked`, for a column that may also hold a list of texts. */
export function unpackedTexts(cell: unknown): unknown {
  return typeof cell === 'string' && /^\s*\[\s*["']/.test(cell)
    ? parseJson(cell, 'Write the list as JSON, with double quotes, or save the file as JSONL.')
    : unpacked(cell);
}

/** Parsing rounds numbers and forgets their spelling, so all but strings are taken from the source. */
export function wordsOf(value: unknown, source: string): Record<string, string> {
  if (value === null) return {};
  if (!isRecord(value)) return { '': typeof value === 'string' ? value : [...tokensOf(source)].join('') };
  let sources: Map<string, string> | undefined;
  const words: [string, string][] = [];
  for (const [column, item] of Object.entries(value)) {
    if (typeof item === 'string') words.push([column, item]);
    else if (item !== null) {
      sources ??= memberSources(source);
      words.push([column, sources.get(column) ?? JSON.stringify(item)]);
    }
  }
  return Object.fromEntries(words);
}

/** The compact JSON of each member of a valid object. */
function memberSources(source: string): Map<string, string> {
  const members = new Map<string, string>();
  let depth = 0;
  let parts: string[] = [];
  for (const token of tokensOf(source.slice(1))) {
    if (depth === 0 && (token === ',' || token === '}')) {
      members.set(JSON.parse(parts[0] ?? '""'), parts.slice(2).join(''));
      parts = [];
      continue;
    }
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    parts.push(token);
  }
  return members;
}

/** The tokens of valid JSON. Strings are spelled one way, whichever escapes their writer chose. */
function* tokensOf(source: string): Generator<string> {
  const pattern = /[\w.+-]+|\S/g;
  for (let match = pattern.exec(source); match !== null; match = pattern.exec(source)) {
    if (match[0] === '"') {
      pattern.lastIndex = closingQuote(source, match.index) + 1;
      yield JSON.stringify(JSON.parse(source.slice(match.index, pattern.lastIndex)));
    } else yield match[0];
  }
}

export async function* readJsonLines(batches: AsyncIterable<Line[]>, name: string): AsyncGenerator<FileRecord> {
  for await (const batch of batches) {
    for (const line of batch) {
      const source = line.text.trim();
      if (source === '') continue;
      const value = parseLine(source, name, line.number);
      yield { line: line.number, value, words: () => wordsOf(value, source) };
    }
  }
}

function parseLine(source: string, name: string, line: number): unknown {
  try {
    return parseJson(source, 'Each line must be one object, such as {"prompt": "Hello"}.');
  } catch (error) {
    throw error instanceof BadRow ? lineError(name, line, error.message) : error;
  }
}
