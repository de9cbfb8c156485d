import type { Query, QueryResult } from '../protocol/inspect.js';
import { ChartHistory } from './chart-history.js';
import { SampleLookup } from './sample-lookup.js';
import type { Db } from './schema.js';

/** Reading only this many rows at a time leaves the thread free for other work. */
const ROWS_AT_A_TIME = 500;

/** Answers a client's queries from `events.db`. */
export class StoreQueries {
  private readonly chronicle: ChartHistory;
  private readonly samples: SampleLookup;

  constructor(db: Db, live: boolean) {
    this.chronicle = new ChartHistory(db);
    this.samples = new SampleLookup(db, live);
  }

  /** Reads some of what is new. Returns whether there may be more. */
  catchUp(): boolean {
    return this.chronicle.catchUp(ROWS_AT_A_TIME);
  }

  answer(query: Query): QueryResult {
    switch (query.about) {
      case 'history':
        return this.chronicle.history(query.points);
      case 'worker':
        return this.chronicle.worker(query.id, query.points);
      case 'samples':
        return this.samples.page(query);
      case 'sample':
        return this.samples.detail(query.id);
    }
  }
}
