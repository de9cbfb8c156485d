import type { Dataset } from '../protocol/dataset.js';
import type { Warning } from '../protocol/report.js';
import { UsageError } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { seededRandom } from '../util/random.js';
import { BadRow, type OnOmission } from './columns.js';
import type { FileRecord, FileRecords } from './file-record.js';
import { type AddRow, countUpTo, RowStore } from './row-store.js';
import type { RowConverter } from './rows.js';
import type { Timestamps } from './timestamps.js';

interface LoadOptions {
  records: FileRecords;
  /** Messages call the dataset `name`, and a position in it a `unit`, such as "line". */
  name: string;
  unit: string;
  limit: number | null;
  shuffleSeed: number | null;
  /** A replay collects the rows' timestamps here, and they decide the order. */
  times: Timestamps | null;
  rows: RowConverter;
}

interface Gaps {
  /** For each row that was left out, how many had been kept before it. */
  skips: number[];
  warnings: Warning[];
}

/** Reads and checks every row that will be used, so that a bad one is reported before any worker starts. */
export async function loadDataset(
  options: LoadOptions,
): Promise<{ dataset: Dataset; digest: string; ungroupedDigest?: string; warnings: Warning[] }> {
  const { rows, times, shuffleSeed } = options;
  const store = new RowStore();
  const { skips, warnings } = await store.fill((add) => readRows(add, options));
  const size = Math.min(store.size, options.limit ?? store.size);
  const { order, dueMs } = times?.sorted() ?? {
    order: shuffleSeed === null ? null : shuffled(store.size, shuffleSeed),
  };
  const dataset: Dataset = {
    size,
    rowFor(sample) {
      const position = ((sample % size) + size) % size;
      const index = order?.[position] ?? position;
      const row = store.get(index);
      return { number: index + countUpTo(skips, index), row: (sample < 0 && rows.forWarmup?.(row, sample)) || row };
    },
    ...(dueMs && { dueMs: (sample) => dueMs[Math.min(sample, size - 1)] ?? 0 }),
    close: () => store.close(),
  };
  return {
    dataset,
    digest: store.digest(dueMs),
    ungroupedDigest: store.ungroupedDigest(dueMs),
    warnings: [...warnings, ...(times?.warnings(options.name) ?? [])],
  };
}

async function readRows(add: AddRow, options: LoadOptions): Promise<Gaps> {
  const { records, name, unit, limit, shuffleSeed, times, rows } = options;
  const placeOf = (record: FileRecord): string => record.place?.() ?? `${unit} ${record.line}`;
  let kept = 0;
  const skips: number[] = [];
  const omissions = new Map<string, { code: string; count: number; first: string; last: FileRecord }>();
  for await (const record of records) {
    const note: OnOmission = ({ code, rule, example }) => {
      const seen = omissions.get(rule);
      if (seen === undefined) {
        const first = placeOf(record) + (example ? `, where it is ${example()}` : '');
        omissions.set(rule, { code, count: 1, first, last: record });
      } else if (seen.last !== record) Object.assign(seen, { count: seen.count + 1, last: record });
    };
    try {
      if (record.omission) note(record.omission);
      const row = rows.make(record, note);
      if (row === null) skips.push(kept);
      else {
        times?.add(record.value, rows.trace?.unit);
        await add(row);
        kept++;
      }
    } catch (error) {
      throw error instanceof BadRow ? new UsageError(`${name}, ${placeOf(record)}: ${error.message}`) : error;
    }
    if (kept === limit && shuffleSeed === null && times === null) break;
  }
  const warnings = [...omissions].map(([rule, { code, count, first }]) => ({
    code,
    message: `${rule} ${name} has ${pluralize(count, 'such row')}, ${count === 1 ? 'at' : 'the first at'} ${first}.`,
  }));
  if (kept > 0) return { skips, warnings };
  const why = warnings.map(({ message }) => ` ${message}`).join('');
  throw new UsageError(`${name} has no rows${why && ' to send'}.${why}\nAdd rows, or name another dataset.`);
}

function shuffled(count: number, seed: number): Uint32Array {
  const random = seededRandom(seed, 'shuffle');
  const order = new Uint32Array(count);
  for (let index = 0; index < count; index++) {
    const other = Math.floor(random() * (index + 1));
    order[index] = order[other] ?? 0;
    order[other] = index;
  }
  return order;
}
