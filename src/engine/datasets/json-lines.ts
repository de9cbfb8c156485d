import { BadRow } from './columns.js';
import type { FileRecord } from './file-record.js';
import { parseJson, wordsOf } from './json-row.js';
import { type Line, lineError } from './text.js';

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
