import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { NO_QUEUE, type Query, type QueryResult } from '../protocol/inspect.js';
import { FILES } from '../protocol/session-folder.js';
import { ChartHistory } from './chart-history.js';
import { checkDatabase } from './check-database.js';
import { JobPages } from './job-pages.js';
import { SampleLookup } from './sample-lookup.js';
import { closeWhole, type Db, openExisting } from './schema.js';

/** Reading only this many rows at a time leaves the thread free for other work. */
const ROWS_AT_A_TIME = 500;

/** Answers a client's queries from `events.db`. */
export class StoreQueries {
  private readonly charts: ChartHistory;
  private readonly samples: SampleLookup;
  /** The table of jobs takes memory, so it is read only once a client asks for it. */
  private jobs: JobPages | null = null;

  constructor(
    private readonly db: Db,
    private readonly live: boolean,
  ) {
    this.charts = new ChartHistory(db);
    this.samples = new SampleLookup(db, live);
  }

  /** Reads some of what is new. Returns whether there may be more. */
  catchUp(): boolean {
    return this.charts.catchUp(ROWS_AT_A_TIME);
  }

  answer(query: Query): QueryResult {
    switch (query.about) {
      case 'history':
        return this.charts.history(query.points);
      case 'worker':
        return this.charts.worker(query.id, query.points, query.job);
      case 'samples':
        return this.samples.page(query);
      case 'sample':
        return this.samples.detail(query.id);
      case 'jobs':
        this.jobs ??= new JobPages(this.db, this.live);
        return this.jobs.page(query);
      case 'queue':
        return NO_QUEUE;
      case 'log-line':
        return null;
      case 'curves':
      case 'sparklines':
        return this.charts.jobs.read(query.ids, query.points);
    }
  }
}

/** Answers queries about a session that has no engine. */
export class EndedSessionQueries {
  private readonly db: Db;
  private readonly queries: StoreQueries;

  constructor(folder: string) {
    checkDatabase(folder, false);
    this.db = openExisting(join(folder, FILES.events));
    this.queries = new StoreQueries(this.db, false);
  }

  async answer(query: Query): Promise<QueryResult> {
    const overTime = ['history', 'worker', 'curves', 'sparklines'].includes(query.about);
    while (overTime && this.db.open && this.queries.catchUp()) await nextTurn();
    return this.queries.answer(query);
  }

  close(): void {
    // An ordinary close would leave a crashed database looking like one that has lost its -wal file.
    closeWhole(this.db);
  }
}
