import { none } from 'stream-chain/core';
import { Assembler } from 'stream-json/core/assembler.js';
import type { Token } from 'stream-json/core/parser.js';
import { stringer } from 'stream-json/core/stringer.js';
import { UsageError } from '../util/errors.js';
import { MAX_DEPTH, parseExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';
import { BadRow } from './columns.js';
import type { FileRecord } from './file-record.js';
import { TOO_DEEP, wordsOf } from './json-rows.js';
import type { JsonShape } from './json-shape.js';
import { JsonTokens } from './json-tokens.js';
import { BadText, lineError, MAX_ROW_BYTES, ROW_LIMIT, withoutCtrlZ } from './text.js';

const ROW_DEPTH = { lines: 0, values: 0, array: 1, wrapped: 2 };

/** Reads the rows of a JSON file that does not keep one to a line. Only one piece of the file is in memory at a time. */
export async function* readJsonDocument(
  pieces: AsyncIterable<string>,
  name: string,
  shape: JsonShape,
): AsyncGenerator<FileRecord> {
  const rowDepth = ROW_DEPTH[shape.kind];
  const rows: FileRecord[] = [];
  let row: { line: number; tokens: Token[] } | null = null;
  let [count, pendingBytes] = [0, 0];
  let key: string | undefined;
  let previous: Token | undefined;
  // The whole file may be one line, so a place names the row too.
  const place = (line: number): string => (row === null ? `line ${line}` : `line ${line} (row ${count})`);

  const json = new JsonTokens((token) => {
    const { depth, line } = json;
    const [opens, closes] = [token.name.startsWith('start'), token.name.startsWith('end')];
    if (opens && depth >= rowDepth + MAX_DEPTH) throw new BadRow(TOO_DEEP);
    if (rowDepth > 0 && depth === 0 && previous !== undefined && !closes)
      throw new BadRow(
        'more follows the end of the JSON.\nKeep one array in the file, or put one object on each line.',
      );
    if (depth === 1 && token.name === 'keyValue') key = token.value;
    if (row === null && depth === rowDepth) {
      if (shape.kind !== 'wrapped' || key === shape.key) {
        row = { line, tokens: [] };
        count++;
      } else if (count > 0 && previous?.name === 'startArray' && token.name === 'startObject') {
        const both = `"${oneLine(shape.key, 60)}" and "${oneLine(key ?? '', 60)}"`;
        throw new BadRow(`both ${both} hold rows.\nChoose one: jq -c '.[KEY][]' FILE > rows.jsonl`);
      }
    }
    previous = token;
    row?.tokens.push(token);
    if (row !== null && depth === rowDepth && !opens) {
      rows.push(recordOf(row.tokens, row.line, place(row.line)));
      row = null;
    }
    if (row === null) pendingBytes = 0;
  });

  try {
    for await (const piece of pieces) {
      pendingBytes += Buffer.byteLength(piece);
      // Files that were joined with `cat` have byte order marks in the middle.
      json.write(withoutCtrlZ(previous ? piece : piece.replace(/^\uFEFF+/, '')).replaceAll('\n\uFEFF', '\n'));
      if (pendingBytes > MAX_ROW_BYTES)
        throw new BadRow(`${ROW_LIMIT}\nCheck that its quotes and brackets are closed.`);
      yield* rows.splice(0);
    }
    json.end();
    yield* rows;
  } catch (error) {
    // The caller may want only the rows before the error.
    yield* rows;
    if (error instanceof BadText) throw lineError(name, json.line, error.message);
    throw error instanceof BadRow ? new UsageError(`${name}, ${place(json.line)}: ${error.message}`) : error;
  }
}

class ExactAssembler extends Assembler {
  override numberValue(written: string): void {
    // The assembler stores whatever it is given as a string.
    this.stringValue((written.length < 16 ? Number(written) : parseExact(written)) as string);
  }
}

function recordOf(tokens: Token[], line: number, place: string): FileRecord {
  const assembler = new ExactAssembler();
  for (const token of tokens) assembler.consume(token);
  const value = assembler.current;
  const source = (): string =>
    tokens
      .map(stringer({ useValues: true }))
      .filter((text) => text !== none)
      .join('');
  return { line, place: () => place, value, words: () => wordsOf(value, source()) };
}
