import type { Warning } from '../protocol/report.js';
import { formatDuration, formatNumber } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { BadRow, columnKey, columnList, findColumn, shown } from './columns.js';
import { BLOCKS_COLUMN } from './lengths.js';

/** The milliseconds in each column's unit. Only `timestamp` does not state its unit. */
const UNIT_MS = { timestamp: 1, timestamp_ms: 1, timestamp_s: 1000, timestamp_us: 1e-3, timestamp_ns: 1e-6 };
const COLUMN_UNITS = new Map(Object.entries(UNIT_MS).map(([column, unitMs]) => [columnKey(column), unitMs]));

export const TIME_COLUMNS = Object.keys(UNIT_MS);

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d(?:[.,]\d+)?))?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?$/i;
/** Unix times of this century in other units, and the speed that makes up for them. */
const OTHER_UNITS: [least: number, unit: string, speed: number][] = [
  [1e9, 'seconds', 0.001],
  [1e15, 'microseconds', 1000],
  [1e18, 'nanoseconds', 1_000_000],
];
const UNIX_MS = 1e12;
/** Few Mooncake traces exceed this rate, but a trace in seconds with a row every 10 s seems to. */
const SUSPICIOUS_PER_S = 100;
/** Larger numbers are unlikely to be seconds from the start of a trace. */
const WEEK_S = 7 * 24 * 3600;

/** Collects the timestamps of a dataset's rows for `--replay`. */
export class Timestamps {
  column = '';
  private readonly timesMs: number[] = [];
  private areDates: boolean | undefined;
  /** Mooncake's format, which has block ids, defines its times as whole milliseconds. */
  private isMooncake = true;

  constructor(private readonly speed: number) {}

  add(row: unknown): void {
    const record = isRecord(row) ? row : {};
    const column = findColumn(record, ...TIME_COLUMNS);
    if (column === undefined) {
      throw new BadRow(
        `--replay needs a column "timestamp". It has: ${columnList(record)}.\nAdd one, in milliseconds or as ISO dates, or use --rate.`,
      );
    }
    const cell = record[column];
    const text =
      cell instanceof Date ? cell.toJSON() : isRecord(cell) || Array.isArray(cell) ? '' : String(cell).trim();
    const isDate = !NUMBER.test(text);
    const timeMs = isDate ? dateMs(text) : Number(text) * (COLUMN_UNITS.get(columnKey(column)) ?? 1);
    const found = `"${oneLine(column)}" is ${shown(cell)}`;
    if (!Number.isFinite(timeMs))
      throw new BadRow(`${found}.\nMake it a number, such as 1500.5, or an ISO date, such as 2025-01-31T12:00:00Z.`);
    this.areDates ??= isDate;
    if (isDate !== this.areDates)
      throw new BadRow(`${found}, but the first is ${isDate ? 'a number' : 'a date'}.\nWrite them all one way.`);
    this.isMooncake &&= Number.isInteger(timeMs) && findColumn(record, BLOCKS_COLUMN) !== undefined;
    this.column = column;
    this.timesMs.push(timeMs);
  }

  /** Returns the rows in time order, and when each is due. Rows with equal times keep the file's order. */
  sorted(): { order: Uint32Array; dueMs: Float64Array } {
    const at = (row = 0): number => this.timesMs[row] ?? 0;
    const order = new Uint32Array(this.timesMs.length).map((_, row) => row);
    if (order.some((row) => row > 0 && at(row) < at(row - 1))) order.sort((a, b) => at(a) - at(b) || a - b);
    return { order, dueMs: new Float64Array(order.length).map((_, index) => at(order[index]) - at(order[0])) };
  }

  /** Describes the rate at which the earliest `count` rows will be replayed. */
  describe(lastDueMs: number, count: number): string {
    const spanMs = lastDueMs / this.speed;
    const pace =
      spanMs > 0 ? `${paceOf(spanMs, count)}${this.speed === 1 ? '' : ` at speed ${this.speed}`}` : 'all at once';
    return `times in "${this.column}" (${pace})`;
  }

  warnings(name: string): Warning[] {
    const unitProblem = this.areDates || COLUMN_UNITS.get(columnKey(this.column)) !== 1 ? null : this.unitProblem();
    if (unitProblem === null) return [];
    return [{ code: 'timestamp_unit', message: `The timestamps in ${name} are read as milliseconds, ${unitProblem}` }];
  }

  private unitProblem(): string | null {
    const { timesMs, speed } = this;
    const first = timesMs.reduce((least, time) => Math.min(least, time));
    const last = timesMs.reduce((most, time) => Math.max(most, time));
    const other = OTHER_UNITS.find(([least]) => first >= least && last < least * 4);
    if (other !== undefined) {
      const [, unit, realSpeed] = other;
      // A speed nearer to that than to 1 makes up for the unit already.
      if (Math.abs(Math.log(speed / realSpeed)) < Math.abs(Math.log(speed))) return null;
      return `but look like Unix times in ${unit}. If they are, --replay-speed ${realSpeed} gives their real pace.`;
    }
    const spanMs = last - first;
    // A speed this low is what a trace in seconds needs, so the user has thought of the unit.
    const isUnitKnown =
      speed < 0.1 || columnKey(this.column) !== 'timestamp' || (first >= UNIX_MS && last < UNIX_MS * 4);
    if (spanMs === 0 || isUnitKnown) return null;
    const isTooFast =
      ((timesMs.length - 1) * 1000) / spanMs >= SUSPICIOUS_PER_S || (spanMs < 1000 && timesMs.length >= 10);
    if (this.isMooncake && (!isTooFast || last > WEEK_S)) return null;
    return `which makes the trace ${paceOf(spanMs, timesMs.length)}. If they are seconds, add --replay-speed 0.001. To state their unit, call the column timestamp_ms, timestamp_s or timestamp_us.`;
  }
}

function paceOf(spanMs: number, count: number): string {
  const perS = ((count - 1) * 1000) / spanMs;
  return `${formatDuration(spanMs)} long, with ${formatNumber(perS)} rows/s`;
}

/** A time with no zone is taken as UTC, so that the machine's own summer time opens no gap. */
function dateMs(text: string): number {
  const [, day = '', time = '00:00', seconds = '0', hours = '+00', minutes = '00'] = ISO_DATE.exec(text) ?? [];
  // Date.parse would take the 30th of February.
  if (new Date(day).toJSON()?.slice(0, 10) !== day) return Number.NaN;
  return Date.parse(`${day}T${time}:00${hours}:${minutes}`) + Number(seconds.replace(',', '.')) * 1000;
}
