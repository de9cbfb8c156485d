import type { Warning } from '../protocol/report.js';
import { formatDuration, formatNumber } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { BadRow, columnKey, columnList, findColumn, shown } from './columns.js';
import { TIME_UNITS, type TimeUnit, UNIT_MS } from './time-units.js';
import { BLOCKS_COLUMN } from './traces.js';

/** These columns state their unit, and `timestamp` does not. */
const COLUMN_UNITS = new Map(TIME_UNITS.map((unit) => [columnKey(`timestamp_${unit}`), unit]));

export const TIME_COLUMNS = ['timestamp', 'timestamp_ms', 'timestamp_s', 'timestamp_us', 'timestamp_ns'];

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
const ISO_DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::(\d\d(?:[.,]\d+)?))?)? ?(?:Z|UTC|([+-]\d\d):?(\d\d)?)?$/i;
/** Unix times of this century in other units. */
const OTHER_UNITS: [least: number, name: string, unit: TimeUnit][] = [
  [1e9, 'seconds', 's'],
  [1e15, 'microseconds', 'us'],
  [1e18, 'nanoseconds', 'ns'],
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
  /** Whether a flag, the column's name or the trace's format gives the unit. */
  private isUnitStated = false;

  constructor(
    private readonly speed: number,
    private readonly flagUnit?: TimeUnit,
  ) {}

  add(row: unknown, formatUnit?: TimeUnit): void {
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
    const unit = this.flagUnit ?? COLUMN_UNITS.get(columnKey(column)) ?? formatUnit;
    const timeMs = isDate ? dateMs(text) : Number(text) * UNIT_MS[unit ?? 'ms'];
    const found = (): string => `"${oneLine(column)}" is ${shown(cell)}`;
    if (!Number.isFinite(timeMs))
      throw new BadRow(`${found()}.\nMake it a number, such as 1500.5, or an ISO date, such as 2025-01-31T12:00:00Z.`);
    this.areDates ??= isDate;
    if (isDate !== this.areDates)
      throw new BadRow(`${found()}, but the first is ${isDate ? 'a number' : 'a date'}.\nWrite them all one way.`);
    if (isDate && this.flagUnit !== undefined)
      throw new BadRow(`${found()}, and a date has no unit.\nLeave out --timestamp-unit.`);
    this.isUnitStated = unit !== undefined;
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
    const unitProblem = this.areDates || this.isUnitStated ? null : this.unitProblem();
    if (unitProblem === null) return [];
    return [{ code: 'timestamp_unit', message: `The timestamps in ${name} are read as milliseconds, ${unitProblem}` }];
  }

  private unitProblem(): string | null {
    const { timesMs, speed } = this;
    const first = timesMs.reduce((least, time) => Math.min(least, time));
    const last = timesMs.reduce((most, time) => Math.max(most, time));
    const other = OTHER_UNITS.find(([least]) => first >= least && last < least * 4);
    if (other !== undefined) {
      const [, name, unit] = other;
      // A speed nearer to that than to 1 makes up for the unit already.
      if (Math.abs(Math.log(speed * UNIT_MS[unit])) < Math.abs(Math.log(speed))) return null;
      return `but look like Unix times in ${name}. If they are, add --timestamp-unit ${unit}.`;
    }
    const spanMs = last - first;
    // A speed this low is what a trace in seconds needs, so the user has thought of the unit.
    const isUnitKnown = speed < 0.1 || (first >= UNIX_MS && last < UNIX_MS * 4);
    if (spanMs === 0 || isUnitKnown) return null;
    const isTooFast =
      ((timesMs.length - 1) * 1000) / spanMs >= SUSPICIOUS_PER_S || (spanMs < 1000 && timesMs.length >= 10);
    if (this.isMooncake && (!isTooFast || last > WEEK_S)) return null;
    return `which makes the trace ${paceOf(spanMs, timesMs.length)}. If they are seconds, add --timestamp-unit s. If they are milliseconds, --timestamp-unit ms ends this warning.`;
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
