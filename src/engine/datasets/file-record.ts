import type { Omission } from './columns.js';

export interface FileRecord {
  line: number;
  /** Describes the row's position, if its line is not enough. */
  place?(): string;
  value: unknown;
  /** What was left out in making `value`. */
  omission?: Omission;
  /** Set if `value` holds a line of text beside a grid's values. */
  isLine?: boolean;
  /** Each column as it should reach a command's argument. A line of text has one, whose name is empty. */
  words(): Record<string, string>;
}

/** The columns that the caller needs. They distinguish a header from a title, and one format from another. */
export interface WantedColumns {
  /** At least one of these is needed. */
  columns: string[];
  /** If this is set, only these and `columns` are read. */
  others?: string[];
  lines: boolean;
}

/** The reader fills this in as it learns about the file. */
export interface FileInfo {
  gzipped?: boolean;
  format?: string;
  encoding?: string;
  /** The first text beyond ASCII, if the file was read as Windows-1252. */
  excerpt?: string;
  layout?: string[];
  /** The columns that the reader skipped. */
  unread?: string[];
}

export type FileRecords = AsyncIterable<FileRecord> | Iterable<FileRecord>;
