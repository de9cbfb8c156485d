// The event store's thread. SQLite blocks, so it runs here and never where samples are issued and timed.

import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parentPort, workerData } from 'node:worker_threads';
import type { Query } from '../protocol/inspect.js';
import { FILES } from '../protocol/session-folder.js';
import { codeOf, messageOf, plainError } from '../util/errors.js';
import type { FromThread, QueryReply, ToThread } from './messages.js';
import { StoreQueries } from './queries.js';
import { closeWhole, type Db, openForWriting } from './schema.js';
import { isUncounted } from './uncounted.js';
import { type Batch, batchWriter } from './writer.js';

const db = open(String(workerData));
const write = batchWriter(db);
const queries = new StoreQueries(db, true);

/** Batches that the disk refused. They are tried again, in order, since room may have been made. */
const unwritten: Batch[] = [];

function open(path: string): Db {
  try {
    return openForWriting(path);
  } catch (error) {
    throw plainError(error);
  }
}

function catchUp(): FromThread {
  const observed = unwritten.some(({ observations }) => observations.length > 0);
  let uncounted = false;
  try {
    for (let batch = unwritten[0]; batch !== undefined; batch = unwritten[0]) {
      write(batch);
      unwritten.shift();
      uncounted ||= batch.attempts.some(isUncounted);
      appendReadings(batch);
    }
    // A job is a batch of its own, and adds nothing to the history.
    if (observed) queries.catchUp();
    return { error: null, uncounted };
  } catch (error) {
    // The session is ending now, and each batch that has queued up meanwhile would wait for the lock in its turn.
    db.exec('PRAGMA busy_timeout = 0');
    return { error: { message: messageOf(error), code: codeOf(error) }, uncounted };
  }
}

/** Users may follow `resources.jsonl` while the session runs. The report rewrites it from the database. */
function appendReadings({ observations }: Batch): void {
  const lines = observations.flatMap((each) => (each.type === 'reading' ? `${JSON.stringify(each.reading)}\n` : []));
  if (lines.length > 0) appendFileSync(join(dirname(String(workerData)), FILES.resources), lines.join(''));
}

function answer(id: number, query: Query): QueryReply {
  try {
    queries.catchUp();
    return { id, answer: queries.answer(query) };
  } catch (error) {
    return { id, unanswered: messageOf(error) };
  }
}

parentPort?.on('message', (message: ToThread) => {
  if (message === 'close') {
    closeWhole(db);
    parentPort?.close();
    return;
  }
  if (!('query' in message)) unwritten.push(message);
  parentPort?.postMessage('query' in message ? answer(message.id, message.query) : catchUp());
});
