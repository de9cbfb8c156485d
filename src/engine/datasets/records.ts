import { UsageError } from '../util/errors.js';
import { capitalized, oneLine } from '../util/text.js';
import { peek, readBytes, unreadableFormat } from './bytes.js';
import { NO_SEPARATOR, type TableLayout } from './cells.js';
import { columnKey } from './columns.js';
import type { FileInfo, FileRecord, WantedColumns } from './file-record.js';
import { extensionOf, findHeader } from './header.js';
import { readJsonDocument } from './json-document.js';
import { readJsonLines } from './json-rows.js';
import { jsonShape } from './json-shape.js';
import { readTable } from './table.js';
import { isBlank, type Line, lineError, readLines, readText } from './text.js';

const HEAD_LINES = 60;
const HEAD_LENGTH = 4 * 1024 * 1024;
const JSON_HEAD_LENGTH = 1024 * 1024;
const JSONL_EXTENSIONS = ['.jsonl', '.ndjson'];
const TABLE_EXTENSIONS = ['.csv', '.tsv'];
/** Broken JSON matches too, so that it is refused rather than taken for lines of text. */
const JSON_START = /^\s*(\{\s*("|\}\s*$)|\[\s*(\{\s*"|"|\]\s*$)|[{[]\s*$)/m;

/** Reads the rows of a file in any supported format. */
export async function* readRecords(
  path: string,
  name: string,
  expected: WantedColumns,
  found: FileInfo = {},
): AsyncGenerator<FileRecord> {
  const bytes = readBytes(path, name, () => Object.assign(found, { gzipped: true }));
  try {
    const { head, all } = await peek(bytes, 5);
    const start = head[0]?.toString('latin1', 0, 64) ?? '';
    const problem = unreadableFormat(start);
    if (problem !== undefined) throw lineError(name, 1, problem);
    if (/^PAR1[^ -~\t\r\n]/.test(start)) {
      found.format = 'Parquet';
      const { readParquet } = await import('./parquet.js');
      yield* readParquet(found.gzipped ? all : path, name, expected, found);
    } else yield* await chooseReader(readText(all, found), name, expected, found);
  } finally {
    await bytes.return(undefined);
  }
}

export function describeFile({ gzipped, format = 'text', encoding = 'utf-8', layout = [] }: FileInfo): string[] {
  const unusual = encoding === 'utf-8' ? [] : [capitalized(encoding.replace(/^utf-16.e$/, 'UTF-16'))];
  return [gzipped ? `gzipped ${format}` : format, ...unusual, ...layout];
}

async function chooseReader(
  text: AsyncGenerator<string>,
  name: string,
  expected: WantedColumns,
  found: FileInfo,
): Promise<AsyncIterable<FileRecord>> {
  const { head: pieces, all } = await peek(text, JSON_HEAD_LENGTH);
  const head = pieces.join('').trimStart();
  const extension = extensionOf(name);
  if (!isJson(head, extension, expected)) return chooseLineReader(readLines(all, name), name, expected, found);
  const shape = await jsonShape(head, JSONL_EXTENSIONS.includes(extension), expected);
  found.format = { lines: 'JSONL', values: 'JSON objects', array: 'JSON array', wrapped: 'JSON' }[shape.kind];
  if (shape.kind === 'wrapped') found.layout = [`rows under ${oneLine(shape.key, 60)}`];
  return shape.kind === 'lines' ? readJsonLines(readLines(all, name), name) : readJsonDocument(all, name, shape);
}

function isJson(head: string, extension: string, { columns, lines }: WantedColumns): boolean {
  if (extension === '.json' || JSONL_EXTENSIONS.includes(extension)) return true;
  if (JSON_START.exec(head.slice(0, 1000))?.index !== 0 || (lines && !TABLE_EXTENSIONS.includes(extension)))
    return false;
  if (extension !== '.txt') return true;
  // A line of text may well be JSON, so it must also have a wanted column.
  const keys = [...head.slice(0, 65_536).matchAll(/"([^"\n]{1,100})"\s*:/g)].map(([, key = '']) => columnKey(key));
  return columns.some((column) => keys.includes(columnKey(column)));
}

async function chooseLineReader(
  rest: AsyncGenerator<Line[]>,
  name: string,
  expected: WantedColumns,
  found: FileInfo,
): Promise<AsyncIterable<FileRecord>> {
  const start = await readStart(rest);
  const { all: batches } = await peek(rest, 0, [start]);
  const extension = extensionOf(name);
  if (extension === '.parquet' && start.length > 0)
    throw new UsageError(
      `${name} holds text, not Parquet.\nDownload it again, or give it the extension of its format.`,
    );
  const suggested = TABLE_EXTENSIONS.includes(extension) ? 'table' : extension === '.txt' ? 'text' : 'unknown';
  if (start.length === 0 || (suggested !== 'table' && expected.lines)) return readPlainLines(batches);
  const layout = findHeader(start.slice(0, HEAD_LINES), name, expected.columns, suggested);
  if (layout === null) return readPlainLines(batches);
  Object.assign(found, describeTable(layout));
  return readTable(batches, name, layout, [...expected.columns, ...(expected.others ?? [])]);
}

function describeTable({ separator, line }: TableLayout): FileInfo {
  const isUsual = [',', '\t', NO_SEPARATOR].includes(separator);
  return {
    format: separator === '\t' ? 'TSV' : 'CSV',
    layout: [
      ...(isUsual ? [] : [`separated by ${oneLine(separator)}`]),
      ...(line > 1 ? [`header on line ${line}`] : []),
    ],
  };
}

async function* readPlainLines(batches: AsyncIterable<Line[]>): AsyncGenerator<FileRecord> {
  for await (const batch of batches) {
    for (const line of batch) {
      if (!isBlank(line)) yield { line: line.number, value: line.text, words: () => ({ '': line.text }) };
    }
  }
}

/** Reads enough lines to detect the format, starting at the first that is not blank. */
async function readStart(batches: AsyncIterator<Line[]>): Promise<Line[]> {
  const start: Line[] = [];
  let length = 0;
  while (start.length < HEAD_LINES && length < HEAD_LENGTH) {
    const next = await batches.next();
    if (next.done) break;
    for (const line of next.value) {
      if (start.length === 0 && isBlank(line)) continue;
      start.push(line);
      length += line.text.length;
    }
  }
  return start;
}
