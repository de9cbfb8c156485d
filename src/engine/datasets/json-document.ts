import { UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { BadRow } from './columns.js';
import type { FileRecord } from './file-record.js';
import { JsonCursor } from './json-cursor.js';
import { parseJson, wordsOf } from './json-rows.js';
import type { JsonShape } from './json-shape.js';
import { BadText, lineError } from './text.js';

const CORRECT = 'Correct it there.';

/** Reads the rows of a JSON file that does not keep one to a line. Only one row is in memory at a time. */
export async function* readJsonDocument(
  pieces: AsyncIterator<string>,
  name: string,
  shape: JsonShape,
): AsyncGenerator<FileRecord> {
  const cursor = new JsonCursor(pieces);
  const isList = shape.kind !== 'values';
  try {
    if (shape.kind === 'wrapped') await enterWrapper(cursor, shape.key);
    if (isList) await expect(cursor, '[');
    let hasMore = !(isList && (await cursor.take(']')));
    for (let row = 1; hasMore; row++) {
      yield await readRow(cursor, name, row);
      hasMore = isList ? await takeSeparator(cursor, ']') : (await cursor.next()) !== '';
    }
    if (shape.kind === 'wrapped') await leaveWrapper(cursor, shape.key);
    if ((await cursor.next()) !== '')
      throw new BadRow(
        'more follows the end of the JSON.\nKeep one array in the file, or put one object on each line.',
      );
  } catch (error) {
    throw error instanceof BadRow || error instanceof BadText ? lineError(name, cursor.line, error.message) : error;
  }
}

async function readRow(cursor: JsonCursor, name: string, row: number): Promise<FileRecord> {
  const first = await cursor.next();
  if (first === ']') throw new BadRow('not valid JSON: a comma follows the last row.\nRemove it.');
  const { line } = cursor;
  // The whole file may be one line.
  const place = (): string => `line ${line} (row ${row})`;
  try {
    const source = await cursor.value();
    const value = parseJson(source, CORRECT);
    return { line, place, value, words: () => wordsOf(value, source) };
  } catch (error) {
    throw error instanceof BadRow ? new UsageError(`${name}, ${place()}: ${error.message}`) : error;
  }
}

async function enterWrapper(cursor: JsonCursor, key: string): Promise<void> {
  await expect(cursor, '{');
  while ((await readKey(cursor)) !== key) {
    parseJson(await cursor.value(), CORRECT);
    await expect(cursor, ',');
  }
}

async function leaveWrapper(cursor: JsonCursor, key: string): Promise<void> {
  while (await takeSeparator(cursor, '}')) {
    const other = await readKey(cursor);
    if (!(await cursor.take('['))) parseJson(await cursor.value(), CORRECT);
    else if ((await cursor.next()) === '{') {
      throw new BadRow(
        `both ${oneLine(key, 60)} and ${oneLine(other, 60)} hold rows.\nChoose one: jq -c '.[KEY][]' FILE > rows.jsonl`,
      );
    } else if (!(await cursor.take(']'))) {
      do parseJson(await cursor.value(), CORRECT);
      while (await takeSeparator(cursor, ']'));
    }
  }
}

async function readKey(cursor: JsonCursor): Promise<string> {
  const key = await cursor.value();
  parseJson(key, CORRECT);
  await expect(cursor, ':');
  return key;
}

/** Takes the comma before the next item, or else the closing bracket. */
async function takeSeparator(cursor: JsonCursor, closing: string): Promise<boolean> {
  if (await cursor.take(',')) return true;
  await expect(cursor, closing, `"," or "${closing}"`);
  return false;
}

async function expect(cursor: JsonCursor, char: string, wanted = `"${char}"`): Promise<void> {
  if (await cursor.take(char)) return;
  const found = await cursor.next();
  throw new BadRow(
    found === ''
      ? `not valid JSON: the file ends where ${wanted} should follow.\nIt may be incomplete: copy or write it again.`
      : `not valid JSON: there is ${JSON.stringify(found)} in place of ${wanted}.\n${CORRECT}`,
  );
}
