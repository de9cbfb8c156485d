/** A row as the file has it. */
export interface FileRecord {
  line: number;
  /** Where it is, if its line does not say enough. */
  place?(): string;
  value: unknown;
  /** Each column as it should reach a command's argument. A line of text has one, whose name is empty. */
  words(): Record<string, string>;
}

/** What the caller looks for, which tells the header from a title and one format from another. */
export interface Expectation {
  /** Names of which at least one is wanted. */
  columns: string[];
  /** If given, no columns but these and those are looked at. */
  others?: string[];
  /** Whether whole lines are wanted. */
  lines: boolean;
}

/** What a file turns out to be. It is filled in as the file is read. */
export interface Findings {
  gzipped?: boolean;
  format?: string;
  encoding?: string;
  layout?: string[];
  /** The columns that the reader passed over. */
  unread?: string[];
}
