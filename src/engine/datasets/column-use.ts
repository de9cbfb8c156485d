import { isRecord } from '../util/values.js';
import { isEmpty } from './columns.js';

/** Every row may have columns of its own. */
const MAX_COLUMNS = 100;

/** Keeps track of which of a dataset's columns reach the server or the worker. */
export class ColumnUse {
  private readonly used = new Set<string>();
  private readonly passedOver = new Set<string>();

  /** The columns that have a value in some row, and are used in none. */
  get ignored(): string[] {
    return [...this.passedOver].filter((column) => !this.used.has(column));
  }

  add(row: unknown, used: readonly (string | undefined)[]): void {
    for (const [column, cell] of isRecord(row) ? Object.entries(row) : []) {
      if (used.includes(column)) this.used.add(column);
      else if (this.passedOver.size < MAX_COLUMNS && !isEmpty(cell)) this.passedOver.add(column);
    }
  }
}
