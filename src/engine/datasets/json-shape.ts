import { BadRow, columnKey } from './columns.js';
import type { WantedColumns } from './file-record.js';
import { JsonCursor } from './json-cursor.js';

/** The rows of a JSON file are one to a line, one after another, in an array, or in an object's array. */
export type JsonShape = { kind: 'lines' | 'values' | 'array' } | { kind: 'wrapped'; key: string };

const LIST_OF_OBJECTS = /^\[\s*\{/;
const LIST_OF_TEXTS = /^\[\s*"/;

/** Detects the shape from the start of the text. `isJsonl` is what the file's name says. */
export async function jsonShape(head: string, isJsonl: boolean, expected: WantedColumns): Promise<JsonShape> {
  const text = head.trimStart();
  if (!/^[[{]/.test(text)) return { kind: 'lines' };
  try {
    const cursor = new JsonCursor([text].values());
    const first = await cursor.value();
    const isOneLine = !first.trimEnd().includes('\n');
    const isAlone = (await cursor.next()) === '';
    if (text.startsWith('[')) {
      const isRow = isOneLine && (!isAlone || (isJsonl && !LIST_OF_OBJECTS.test(first)));
      return { kind: isRow ? 'lines' : 'array' };
    }
    const key = isAlone && !(isJsonl && isOneLine) ? await wrappedKey(first, expected) : undefined;
    if (key !== undefined) return { kind: 'wrapped', key };
    // A first row that is cut short seems to continue on the next line, where the second row starts.
    return { kind: isOneLine || /^.*\n\{/.test(first) ? 'lines' : 'values' };
  } catch (error) {
    // The reader meets the same error, and reports its line.
    if (error instanceof BadRow) return { kind: text.startsWith('[') ? 'array' : 'values' };
    throw error;
  }
}

/** Finds the key of an object's array of rows, as it is written. An object that has a wanted column is itself a row. */
async function wrappedKey(source: string, { columns, lines }: WantedColumns): Promise<string | undefined> {
  const cursor = new JsonCursor([source.slice(1)].values());
  const members: { key: string; value: string }[] = [];
  do {
    const key = await cursor.value();
    if (await cursor.take(':')) members.push({ key, value: await cursor.value() });
  } while (await cursor.take(','));
  const wanted = columns.map(columnKey);
  if (members.some(({ key }) => wanted.includes(columnKey(key.slice(1, -1))))) return undefined;
  const texts = members.filter(({ value }) => LIST_OF_TEXTS.test(value));
  const takesTexts = texts.length === 1 && (lines || wanted.length > 0);
  return (members.find(({ value }) => LIST_OF_OBJECTS.test(value)) ?? (takesTexts ? texts[0] : undefined))?.key;
}
