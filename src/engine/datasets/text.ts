import { isAscii } from 'node:buffer';
import { UsageError } from '../util/errors.js';
import { fitsInBytes } from '../util/utf8.js';
import { peek } from './bytes.js';
import type { FileInfo } from './file-record.js';

export const MAX_ROW_BYTES = 64 * 1024 * 1024;
export const ROW_LIMIT = 'a row may hold 64 MiB at most.';

/** The encoding that editors and Excel on Windows use by default. Only a guess can tell it from other code pages. */
export const LEGACY_ENCODING = 'windows-1252';
const DETECTED_ENCODINGS = ['utf-8', 'utf-8-sig', 'utf-16', LEGACY_ENCODING];
const UTF_16_WITHOUT_BOM = ['utf-16-le', 'utf-16-be'];
const DETECTION_BYTES = 128 * 1024;

type TextInfo = Pick<FileInfo, 'encoding' | 'excerpt'>;

/** Bytes that are not text. The reader adds the file and the line. */
export class BadText extends Error {
  constructor(
    readonly problem: string,
    step: string,
  ) {
    super(`${problem}.\n${step}`);
  }
}

export interface Line {
  /** Lines count from 1. */
  number: number;
  text: string;
}

/** Decodes bytes, and makes every line end `\n`. Unless `file.encoding` names the encoding, jschardet fills it in. */
export async function* readText(bytes: AsyncGenerator<Buffer>, file: TextInfo): AsyncGenerator<string> {
  let afterReturn = false;
  for await (const piece of decode(bytes, file)) {
    if (piece === '') continue;
    const text = afterReturn && piece.startsWith('\n') ? piece.slice(1) : piece;
    afterReturn = piece.endsWith('\r');
    yield text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  }
}

async function* decode(bytes: AsyncGenerator<Buffer>, file: TextInfo): AsyncGenerator<string> {
  // ASCII says nothing about the encoding, so the detector is given the file from where ASCII ends.
  let next = await bytes.next();
  for (; !next.done && !file.encoding && isAscii(next.value) && !next.value.includes(0); next = await bytes.next())
    yield next.value.toString();
  if (next.done) return;
  const { head, all } = await peek(bytes, DETECTION_BYTES, [next.value]);
  const sample = Buffer.concat(head);
  file.encoding ??= await detectEncoding(sample);
  // TextDecoder spells Python's names differently, and takes plain "utf-16" for little-endian.
  const label = file.encoding
    .replace(/-sig$|-(?=[bl]e$)/i, '')
    .replace(/^utf-16$/i, sample[0] === 0xfe ? '$&be' : '$&le');
  const decoder = new TextDecoder(label, { fatal: true });
  file.encoding = decoder.encoding;
  let chunk: Buffer | undefined;
  try {
    for await (chunk of all) {
      const text = decoder.decode(chunk, { stream: true });
      if (file.encoding === LEGACY_ENCODING) file.excerpt ??= /.{0,10}[^ -~\s].{0,20}/.exec(text)?.[0];
      // Bytes are far quicker to search than text. No encoding writes a zero without a zero byte.
      yield* chunk.includes(0) ? upToZero(text) : [text];
    }
    chunk = undefined;
    yield decoder.decode();
  } catch (error) {
    if (!(error instanceof TypeError)) throw error;
    // The text before the invalid bytes lets the reader count the lines up to them.
    yield* upToZero(/^\uFFFD{0,3}[^\uFFFD]*/.exec(new TextDecoder(label).decode(chunk))?.[0] ?? '');
    throw new BadText(`it is not ${label.toUpperCase()}`, "Fix the line, or name the file's encoding with --encoding.");
  }
}

async function detectEncoding(sample: Buffer): Promise<string> {
  // In a small file, the detector would take one stray zero byte for a sign of UTF-16.
  const hasSeveralZeros = sample.indexOf(0) !== sample.lastIndexOf(0);
  const detectEncodings = [...DETECTED_ENCODINGS, ...(hasSeveralZeros ? UTF_16_WITHOUT_BOM : [])];
  return (await import('jschardet')).detect(sample, { detectEncodings }).encoding ?? 'utf-8';
}

/** Yields the text before the first zero, so that the reader can count its lines, and then refuses the zero. */
function* upToZero(text: string): Generator<string> {
  const zero = text.indexOf('\0');
  yield zero === -1 ? text : text.slice(0, zero);
  if (zero !== -1)
    throw new BadText(
      'it holds a zero byte, so the file is binary or damaged',
      'Check that it is the right file, and save or export it again as text.',
    );
}

/** Says that a file was read in the legacy encoding, although nobody named it. */
export function assumedEncoding(name: string, advice: string): string {
  return `${name} is not UTF-8, so it was read as Windows-1252. ${advice}`;
}

/** Splits text into lines. They come in batches, because a promise for each line is slow. */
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
      const lines: Line[] = [];
      let start = 0;
      // `split` is several times slower on text that has a character beyond Latin-1.
      for (let end = piece.indexOf('\n'); end !== -1; end = piece.indexOf('\n', start)) {
        lines.push(close(open + piece.slice(start, end)));
        open = '';
        start = end + 1;
      }
      open += piece.slice(start);
      yield lines;
      if (open.length > MAX_ROW_BYTES) throw tooLong(name, number);
    }
  } catch (error) {
    throw error instanceof BadText ? lineError(name, number, error.message) : error;
  }
  if (open !== '') yield [close(withoutCtrlZ(open))];
}

/** Windows' `copy` ends a file with Ctrl-Z. */
export function withoutCtrlZ(text: string): string {
  return text.endsWith('\x1a') ? text.slice(0, -1) : text;
}

export function isTooLong(row: string): boolean {
  return !fitsInBytes(row, MAX_ROW_BYTES);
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
