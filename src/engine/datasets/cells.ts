import { Parser } from 'csv-parse';
import { parse } from 'csv-parse/sync';
import { codeOf, messageOf } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { type Line, lineError, MAX_ROW_BYTES, ROW_LIMIT } from './text.js';

/** This separates a table with one column. No text contains it, so commas and semicolons stay in the value. */
export const NO_SEPARATOR = '\0';

const LENIENT = { record_delimiter: '\n', relax_column_count: true, relax_quotes: true };
const QUOTING = 'Put the whole value in quotes, and double each quote inside it: "say ""hi""".';

export interface TableLayout {
  line: number;
  separator: string;
  /** Whether spaces after and before the separators belong to them, as in `a, b` and `a | b`. */
  spaceAfter: boolean;
  spaceBefore: boolean;
}

export interface CellRow {
  line: number;
  cells: string[];
}

/** Reads the rows of a table from its header on, each with the line on which it starts. */
export async function* readCells(
  batches: AsyncIterable<Line[]>,
  name: string,
  layout: TableLayout,
): AsyncGenerator<CellRow[]> {
  let line = layout.line;
  const rows: CellRow[] = [];
  const parser = new Parser({
    ...LENIENT,
    delimiter: layout.separator,
    ltrim: layout.spaceAfter,
    rtrim: layout.spaceBefore,
    max_record_size: MAX_ROW_BYTES,
    raw: true,
    on_record: (parsed: unknown) => {
      const { record, raw } = parsed as { record: string[]; raw: string };
      if (record.some((cell) => isMisquoted(cell, raw, layout.separator))) throw new Misquoted();
      rows.push({ line, cells: record });
      line += record.reduce((sum, cell) => sum + (cell.includes('\n') ? cell.split('\n').length - 1 : 0), 1);
      return null;
    },
  });
  // Errors are taken from the callbacks, so that the rows before them still come first.
  parser.on('error', () => undefined);
  async function* after(feed: (done: (error?: Error | null) => void) => void): AsyncGenerator<CellRow[]> {
    const error = await new Promise(feed);
    yield rows.splice(0);
    if (error) throw lineError(name, line, explain(error));
  }
  for await (const batch of batches) {
    const text = batch.map((each) => (each.number < layout.line ? '' : `${each.text}\n`)).join('');
    if (text !== '') yield* after((done) => parser.write(text, done));
  }
  yield* after((done) => parser.end(done));
}

/** Splits the first row of the text. Quotes that never close are treated as plain text. */
export function firstCells(text: string, separator: string): string[] {
  try {
    return parse(text, { ...LENIENT, delimiter: separator, to: 1 })[0] ?? [];
  } catch {
    return (text.split('\n', 1)[0] ?? '').split(separator);
  }
}

export function isFilled(cell: string): boolean {
  return cell.trim() !== '';
}

class Misquoted extends Error {}

/**
 * Quotes are relaxed for the sake of `5" disk`, but that also lets a stray opening quote swallow the next rows. Such a
 * cell keeps its quote. Tab-separated files are often written with no quoting, so there it may be the value's own.
 */
function isMisquoted(cell: string, raw: string, separator: string): boolean {
  if (!cell.startsWith('"')) return false;
  if (raw.includes(`"${cell.replaceAll('"', '""')}"`)) return false;
  return separator !== '\t' || /[\t\n]/.test(cell) || !raw.includes(cell);
}

function explain(error: unknown): string {
  const code = codeOf(error);
  if (code === 'CSV_MAX_RECORD_SIZE') return `${ROW_LIMIT}\nCheck that its quotes are closed.`;
  if (code === 'CSV_QUOTE_NOT_CLOSED') return `a quote opens and never closes.\n${QUOTING}`;
  if (error instanceof Misquoted) return `a value starts with a quote and goes on after the next one.\n${QUOTING}`;
  return `not valid CSV (${oneLine(messageOf(error), 120)}).\n${QUOTING}`;
}
