import type { ReportColumn } from '../../report/columns.js';
import { formatInteger, UNKNOWN } from '../../util/format.js';
import { tableRows } from '../../util/markdown.js';

/** GitHub takes 65,536 characters in a comment, and nobody reads a longer table there. */
const ROWS_SHOWN = 60;

export interface Column<Row> {
  title: string;
  cell(row: Row): string;
  /** Text is aligned to the left, and figures to the right. */
  text?: boolean;
}

export function fromReport<Row>({ title, cell, right }: ReportColumn<Row>): Column<Row> {
  return { title, cell, text: !right };
}

/** Leaves out the columns in which nothing is known. `rest` names the place that has any further rows. */
export function table<Row>(rows: readonly Row[], columns: Column<Row>[], rest = '`result_summary.json`'): string {
  const shown = rows.slice(0, ROWS_SHOWN);
  if (shown.length === 0) return '';
  const known = columns.filter(({ cell }) => shown.some((row) => cell(row) !== UNKNOWN));
  const body = tableRows([
    known.map(({ title }) => title),
    known.map(({ text }) => (text ? '---' : '--:')),
    ...shown.map((row) => known.map(({ cell }) => cell(row))),
  ]);
  const more = rows.length - shown.length;
  return more > 0 ? `${body}\n\n… and ${formatInteger(more)} more in ${rest}.` : body;
}
