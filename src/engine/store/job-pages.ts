import { type JobPage, type JobSort, MAX_PAGE_ROWS, NO_QUEUE, type Query } from '../protocol/inspect.js';
import type { JobState } from '../protocol/jobs.js';
import { compareKeys, keyReader, type SortKey, sortNames } from './job-sort.js';
import { type JobRecord, JobTable } from './job-table.js';
import type { Db } from './schema.js';

/** Several dashboards may show one session, each in its own order. */
const ORDERS_KEPT = 4;
const GROUPS: Record<JobState, number> = { completed: 0, failed: 0, cancelled: 0, running: 1, queued: 2 };

interface Entry {
  record: JobRecord;
  key: SortKey;
  group: number;
  /** The order within the group. */
  rank: number;
}

interface Order {
  entries: Entry[];
  stale: boolean;
}

/** Answers for pages of the table of jobs. An order is kept between queries, so sorting it again takes about one pass. */
export class JobPages {
  private readonly table: JobTable;
  private readonly orders = new Map<string, Order>();
  private queueText = '';

  constructor(
    db: Db,
    private readonly live: boolean,
  ) {
    this.table = new JobTable(db, live);
  }

  page({ sort, around, count, queue = NO_QUEUE }: Query<'jobs'>): JobPage {
    const { table } = this;
    const { moved, changed } = table.update(queue);
    const queueText = JSON.stringify(queue);
    if (moved || changed || queueText !== this.queueText) for (const order of this.orders.values()) order.stale = true;
    this.queueText = queueText;

    const names = { params: [...table.paramNames], metrics: [...table.metricNames] };
    const entries = this.sorted(sort, names);
    const length = Math.min(count, MAX_PAGE_ROWS);
    const middle =
      around === null ? this.firstUnended(entries, sort) : entries.findIndex(({ record }) => record.id === around);
    const offset = Math.max(0, Math.min(middle - Math.floor(length / 2), entries.length - length));
    const jobsOf = (part: Entry[]): JobPage['jobs'] => part.map(({ record }) => table.jobOf(record));
    return {
      ...names,
      sortNames: sortNames(names),
      jobs: jobsOf(entries.slice(offset, offset + length)),
      ends: jobsOf([...entries.slice(0, 1), ...entries.slice(-1)]),
      offset,
      total: entries.length,
    };
  }

  /** Returns where the ended jobs give way to the others, or 0 if the table is to start at its top. */
  private firstUnended(entries: Entry[], sort: JobSort | null): number {
    return sort === null && this.live ? entries.findLastIndex(({ group }) => group === GROUPS.completed) + 1 : 0;
  }

  private sorted(sort: JobSort | null, names: Pick<JobPage, 'params' | 'metrics'>): Entry[] {
    const { table, orders } = this;
    const name = JSON.stringify(sort);
    const order = orders.get(name) ?? { entries: [], stale: true };
    orders.delete(name);
    orders.set(name, order);
    for (const oldest of [...orders.keys()].slice(0, -ORDERS_KEPT)) orders.delete(oldest);
    const { entries } = order;
    // The clock and the peak of a running job change without a new row.
    const drifts = this.live && (sort?.name === 'duration' || sort?.name === 'memory');
    if (!order.stale && !drifts) return entries;

    const keyOf = sort && keyReader(names, sort.name);
    const known = entries.length;
    if (table.records.size > known)
      for (const record of [...table.records.values()].slice(known))
        entries.push({ record, key: null, group: 0, rank: 0 });
    const isParam = sort !== null && names.params.includes(sort.name) && !names.metrics.includes(sort.name);
    entries.forEach((entry, index) => {
      const { record } = entry;
      entry.group = GROUPS[table.isLeftOut(record) ? 'cancelled' : table.stateOf(record)];
      entry.rank = entry.group === GROUPS.queued ? record.rank : record.id;
      // A param never changes, and its key is slow to make.
      if (keyOf && (index >= known || !isParam)) entry.key = keyOf(table.jobOf(record));
    });
    const descending = sort?.descending ?? false;
    order.stale = false;
    return entries.sort((a, b) => compareKeys(a.key, b.key, descending) || a.group - b.group || a.rank - b.rank);
  }
}
