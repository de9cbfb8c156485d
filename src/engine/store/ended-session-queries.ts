import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Query, QueryResult } from '../protocol/inspect.js';
import { FILES } from '../protocol/session-folder.js';
import { checkDatabase } from './check-database.js';
import { StoreQueries } from './queries.js';
import { closeWhole, type Db, openExisting } from './schema.js';

/** Answers queries about a session that has no engine. */
export class EndedSessionQueries {
  private readonly db: Db;
  private readonly inspector: StoreQueries;

  constructor(folder: string) {
    checkDatabase(folder, false);
    this.db = openExisting(join(folder, FILES.events));
    this.inspector = new StoreQueries(this.db, false);
  }

  async answer(query: Query): Promise<QueryResult> {
    const overTime = query.about === 'history' || query.about === 'worker';
    while (overTime && this.db.open && this.inspector.catchUp()) await nextTurn();
    return this.inspector.answer(query);
  }

  close(): void {
    // An ordinary close would leave a crashed database looking like one that has lost its -wal file.
    closeWhole(this.db);
  }
}
