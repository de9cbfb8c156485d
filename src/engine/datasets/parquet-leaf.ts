import { readSync } from 'node:fs';
import type { ColumnMetaData, Compressors, DecodedArray, PageHeader, SchemaTree } from 'hyparquet';
import { parquetHeader, readPage } from 'hyparquet/src/column.js';
import { convert } from 'hyparquet/src/convert.js';
import { getMaxDefinitionLevel, getTreePath, isMapLike } from 'hyparquet/src/schema.js';
import { exactInteger } from '../util/json-exact.js';
import { BadRow } from './columns.js';
import { MAX_ROW_BYTES, ROW_LIMIT } from './text.js';

const MAX_PAGE_BYTES = 512 * 1024 * 1024;
/** What a value costs in memory, beside its own bytes. */
const VALUE_BYTES = 8;
/** A header is short, unless its statistics quote long values. */
const HEADER_BYTES = [16 * 1024, 1024 * 1024, 2 * MAX_ROW_BYTES];

type Decoder = Parameters<typeof readPage>[2];

export interface ParquetFile {
  fd: number;
  size: number;
  schema: SchemaTree;
  parsers: Decoder['parsers'];
  compressors: Compressors;
}

/** The values of one row in one leaf of the schema, with the levels that say how they nest. */
interface LeafRow {
  skipped: 0;
  data: [unknown[]];
  definitionLevels: Uint32Array;
  repetitionLevels: Uint32Array;
}

/**
 * Reads one leaf of one row group a page at a time. The library's own reader holds a whole row group, and pyarrow
 * puts a million rows into one.
 */
export class ParquetLeaf {
  private readonly decoder: Decoder;
  private readonly fullLevel: number;
  /** Databases export 64-bit ids as decimals with no fraction, which the library would round. */
  private readonly isWholeDecimal: boolean;
  private position: number;
  private valuesLeft: number;
  private dictionary: DecodedArray | undefined;
  private page: ReturnType<typeof readPage> = { skipped: 0 };
  private entries = 0;
  private entry = 0;
  private value = 0;

  constructor(
    private readonly file: ParquetFile,
    { path_in_schema, type, codec, num_values, dictionary_page_offset, data_page_offset }: ColumnMetaData,
  ) {
    const schemaPath = getTreePath(file.schema, path_in_schema);
    const { element } = schemaPath.at(-1) ?? file.schema;
    const { compressors } = file;
    // Text stays bytes until its row is reached, which keeps a page's worth of strings out of the heap.
    const isInMap = schemaPath.some((node) => isMapLike(node));
    const parsers = isInMap ? file.parsers : { ...file.parsers, stringFromBytes: (bytes: Uint8Array) => bytes };
    this.decoder = { pathInSchema: path_in_schema, type, codec, element, schemaPath, parsers, compressors };
    this.isWholeDecimal = element.converted_type === 'DECIMAL' && !element.scale;
    if (this.isWholeDecimal)
      Object.assign(this.decoder, {
        element: { ...element, converted_type: undefined, logical_type: undefined },
        utf8: false,
      });
    this.fullLevel = getMaxDefinitionLevel(schemaPath);
    this.position = Number(dictionary_page_offset || data_page_offset);
    this.valuesLeft = Number(num_values);
  }

  /** Reads the next row's value, for a leaf that is a whole column. */
  nextValue(): unknown {
    if (!this.hasEntry()) throw new Error('a column has too few rows');
    const value = this.page.data?.[this.entry++];
    checkSize(sizeOf(value));
    return this.decoded(value);
  }

  /** Reads the next row's values, for a leaf inside a list or a struct. A row may span several pages. */
  nextRow(): LeafRow {
    const [values, definitions, repetitions]: [unknown[], number[], number[]] = [[], [], []];
    for (let bytes = 0; this.hasEntry(); this.entry++) {
      const repetition = this.page.repetitionLevels?.[this.entry] ?? 0;
      if (repetition === 0 && repetitions.length > 0) break;
      const definition = this.page.definitionLevels?.[this.entry] ?? this.fullLevel;
      repetitions.push(repetition);
      definitions.push(definition);
      if (definition === this.fullLevel) values.push(this.decoded(this.page.data?.[this.value++]));
      bytes += sizeOf(definition === this.fullLevel ? values.at(-1) : null);
      checkSize(bytes);
    }
    if (repetitions.length === 0) throw new Error('a column has too few rows');
    const [definitionLevels, repetitionLevels] = [new Uint32Array(definitions), new Uint32Array(repetitions)];
    return { skipped: 0, data: [values], definitionLevels, repetitionLevels };
  }

  private decoded(value: unknown): unknown {
    if (!this.isWholeDecimal || value === null || value === undefined) return value;
    if (!(value instanceof Uint8Array)) return exactInteger(String(value));
    return exactInteger(String(BigInt.asIntN(8 * value.length, BigInt(`0x0${Buffer.from(value).toString('hex')}`))));
  }

  private hasEntry(): boolean {
    while (this.entry === this.entries && this.valuesLeft > 0) this.readNextPage();
    return this.entry < this.entries;
  }

  private readNextPage(): void {
    const header = this.readHeader();
    const { compressed_page_size: packedBytes, uncompressed_page_size: pageBytes } = header;
    const count = (header.data_page_header ?? header.data_page_header_v2 ?? header.dictionary_page_header)?.num_values;
    if (count === undefined || !(Math.min(packedBytes, pageBytes, count) >= 0)) throw new Error('a page has no size');
    if (Math.max(packedBytes, pageBytes, count * VALUE_BYTES) > MAX_PAGE_BYTES)
      throw new BadRow('a Parquet page may hold 512 MiB at most.\nWrite the file with smaller row groups.');
    const view = new DataView(readRange(this.file, this.position, this.position + packedBytes));
    this.position += packedBytes;
    const page = readPage({ view, offset: 0 }, header, this.decoder, this.dictionary, 0);
    if (header.type === 'DICTIONARY_PAGE') {
      this.dictionary = convert(page.data ?? [], this.decoder);
      return;
    }
    [this.page, this.entries, this.entry, this.value] = [page, count, 0, 0];
    this.valuesLeft -= count;
  }

  private readHeader(): PageHeader {
    for (const length of HEADER_BYTES) {
      const reader = { view: new DataView(readRange(this.file, this.position, this.position + length)), offset: 0 };
      try {
        const header = parquetHeader(reader);
        this.position += reader.offset;
        return header;
      } catch {
        // The header may be longer than what was read.
      }
    }
    throw new Error('a page has no header');
  }
}

export function readRange({ fd, size }: Pick<ParquetFile, 'fd' | 'size'>, start: number, end = size): ArrayBuffer {
  const bytes = new Uint8Array(Math.max(0, Math.min(end, size) - start));
  readSync(fd, bytes, 0, bytes.length, start);
  return bytes.buffer;
}

function sizeOf(value: unknown): number {
  return VALUE_BYTES + (value instanceof Uint8Array || typeof value === 'string' ? value.length : 0);
}

function checkSize(bytes: number): void {
  if (bytes > MAX_ROW_BYTES) throw new BadRow(`${ROW_LIMIT}\nRemove the row.`);
}
