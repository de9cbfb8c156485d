import { isUtf8 } from 'node:buffer';
import { closeSync, fstatSync, openSync } from 'node:fs';
import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { type Compressors, parquetMetadataAsync, parquetSchema, type RowGroup, type SchemaTree } from 'hyparquet';
import { assembleColumn } from 'hyparquet/src/assemble.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { isFlatColumn } from 'hyparquet/src/schema.js';
import { compressors, decompressZstd } from 'hyparquet-compressors';
import { messageOf, UsageError } from '../util/errors.js';
import { MAX_DEPTH, stringifyExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { BadRow, columnKey } from './columns.js';
import type { FileInfo, FileRecord, WantedColumns } from './file-record.js';
import { parseJson, wordsOf } from './json-rows.js';
import { type ParquetFile, ParquetLeaf, readRange } from './parquet-leaf.js';
import { ScratchFile } from './scratch-file.js';

/** No codec may unpack more bytes than the page declares. */
const COMPRESSORS: Compressors = {
  ...compressors,
  GZIP: (input, length) => gunzipSync(input, { maxOutputLength: length || 1, chunkSize: length + 64 }),
  BROTLI: (input, length) => brotliDecompressSync(input, { maxOutputLength: length || 1, chunkSize: length + 64 }),
  ZSTD: (input, length) => decompressZstd(input, new Uint8Array(length)),
};

const PARSERS: ParquetFile['parsers'] = {
  ...DEFAULT_PARSERS,
  jsonFromBytes: (bytes) => parseJson(Buffer.from(bytes).toString(), 'Fix the JSON column.'),
};

/** Reads a Parquet file. Its index is at the end, so a gzipped one is first unpacked to a temporary file. */
export async function* readParquet(
  source: string | AsyncIterable<Buffer>,
  name: string,
  expected: WantedColumns,
  found: FileInfo = {},
): AsyncGenerator<FileRecord> {
  const copy = new ScratchFile();
  let fd: number | null = null;
  let row = 0;
  try {
    if (typeof source === 'string') fd = openSync(source, 'r');
    else for await (const chunk of source) await copy.append(chunk);
    const { file, groups } = await openParquet(fd ?? copy.fd ?? -1);
    const columns = usedColumns(file.schema, expected);
    found.unread = file.schema.children.filter((each) => !columns.includes(each)).map(({ element }) => element.name);
    row++;
    for (const group of groups) {
      const readers = columns.map((column) => [column.element.name, columnReader(file, group, column)] as const);
      for (let left = Number(group.num_rows); left > 0; left--, row++)
        yield recordOf(row, Object.fromEntries(readers.map(([column, read]) => [column, plain(read())])));
    }
  } catch (error) {
    if (error instanceof UsageError) throw error;
    const problem =
      error instanceof BadRow
        ? error.message
        : `the Parquet file is damaged, incomplete or of a kind that cannot be read (${oneLine(messageOf(error), 120)}).\nCopy it again, or export it as JSONL.`;
    throw new UsageError(`${name}${row > 0 ? `, row ${row}` : ''}: ${problem}`);
  } finally {
    if (fd !== null) closeSync(fd);
    copy.close();
  }
}

async function openParquet(fd: number): Promise<{ file: ParquetFile; groups: RowGroup[] }> {
  const { size } = fstatSync(fd);
  const metadata = await parquetMetadataAsync({
    byteLength: size,
    slice: (start, end) => readRange({ fd, size }, start, end),
  });
  const schema = parquetSchema(metadata);
  if (depthOf(schema) > MAX_DEPTH)
    throw new BadRow(`its columns may be nested ${MAX_DEPTH} levels deep at most.\nFlatten them.`);
  return { file: { fd, size, schema, parsers: PARSERS, compressors: COMPRESSORS }, groups: metadata.row_groups };
}

function depthOf({ children }: SchemaTree): number {
  return children.reduce((most, child) => Math.max(most, depthOf(child) + 1), 0);
}

/** If no wanted column exists, all are read so that the error can list them. */
function usedColumns({ children }: SchemaTree, { columns, others }: WantedColumns): SchemaTree[] {
  const among = (names: string[]): SchemaTree[] =>
    children.filter(({ element }) => names.map(columnKey).includes(columnKey(element.name)));
  return others === undefined || among(columns).length === 0 ? children : among([...columns, ...others]);
}

function columnReader(file: ParquetFile, group: RowGroup, column: SchemaTree): () => unknown {
  const leaves = group.columns.flatMap(({ meta_data: chunk }) =>
    chunk?.path_in_schema[0] === column.element.name
      ? [[chunk.path_in_schema.join('.'), new ParquetLeaf(file, chunk)] as const]
      : [],
  );
  const [first, second] = leaves;
  if (first === undefined) throw new Error('a column is missing');
  if (!isFlatColumn([file.schema, column]))
    return () =>
      assembleColumn(column, new Map(leaves.map(([path, leaf]) => [path, leaf.nextRow()])), PARSERS, 0, 1)[0];
  if (second !== undefined)
    throw new BadRow(`two columns are called "${oneLine(column.element.name)}".\nRename or remove one of them.`);
  return () => first[1].nextValue();
}

/** Converts a value to JSON's types. A value that JSON cannot hold exactly becomes text. */
function plain(value: unknown): unknown {
  if (value instanceof Uint8Array)
    return Buffer.from(value.buffer, value.byteOffset, value.length).toString(isUtf8(value) ? 'utf8' : 'base64');
  if (typeof value === 'bigint') return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
  if (typeof value === 'number') return Number.isFinite(value) ? value : Number.isNaN(value) ? null : String(value);
  if (value instanceof Date) return value.toJSON();
  if (Array.isArray(value)) return value.map(plain);
  if (isRecord(value)) return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, plain(item)]));
  return value ?? null;
}

function recordOf(row: number, value: Record<string, unknown>): FileRecord {
  return {
    line: row,
    place: () => `row ${row}`,
    value,
    words() {
      return wordsOf(this.value, stringifyExact(this.value));
    },
  };
}
