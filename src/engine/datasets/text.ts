import { UsageError } from '../util/errors.js';
import { BadText } from './encoding.js';

export const MAX_ROW_BYTES = 64 * 1024 * 1024;
export const ROW_LIMIT = 'a row may hold 64 MiB at most.';

export interface Line {
  /** From 1, as editors count. */
  number: number;
  text: string;
}

/** Text with every kind of line end made `\n`. */
export async function* withNewlines(pieces: AsyncIterable<string>): AsyncGenerator<string> {
  let afterReturn = false;
  for await (const piece of pieces) {
    if (piece === '') continue;
    const text = afterReturn && piece.startsWith('\n') ? piece.slice(1) : piece;
    afterReturn = piece.endsWith('\r');
    yield text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  }
}

/** A text's lines, in batches because a promise per line is slow. */
export async function* readLines(pieces: AsyncIterable<string>, name: string): AsyncGenerator<Line[]> {
  let number = 1;
  let open = '';
  const close = (text: string): Line => {
    if (isTooLong(text)) throw tooLong(name, number);
    // Files that were joined with `cat` have byte order marks in the middle.
    return { number: number++, text: text.replace(/^\uFEFF+/, '') };
  };
  try {
    for await (const piece of pieces) {
      const parts = piece.split('\n');
      parts[0] = open + parts[0];
      open = parts.pop() ?? '';
      yield parts.map(close);
      if (open.length > MAX_ROW_BYTES) throw tooLong(name, number);
    }
  } catch (error) {
    throw error instanceof BadText ? lineError(name, number, error.message) : error;
  }
  // Windows' `copy` ends a file with Ctrl-Z.
  if (open !== '') yield [close(open.endsWith('\x1a') ? open.slice(0, -1) : open)];
}

export function isTooLong(row: string): boolean {
  return row.length > MAX_ROW_BYTES / 3 && Buffer.byteLength(row) > MAX_ROW_BYTES;
}

export function isBlank(line: Line): boolean {
  return line.text.trim() === '';
}

export function lineError(name: string, line: number, problem: string): UsageError {
  return new UsageError(`${name}, line ${line}: ${problem}`);
}

function tooLong(name: string, line: number): UsageError {
  return lineError(name, line, `${ROW_LIMIT}\nPut one row on each line.`);
}
