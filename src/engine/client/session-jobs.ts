import { join } from 'node:path';
import { NO_QUEUE, type QueueFacts } from '../protocol/inspect.js';
import { withLiveFacts } from '../protocol/live-job.js';
import { FILES } from '../protocol/session-folder.js';
import { endedCount, hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { checkDatabase } from '../store/check-database.js';
import { type JobResults, readJobs } from '../store/job-table.js';
import { closeWhole, openExisting } from '../store/schema.js';
import { TIMED_OUT, within } from '../util/deadline.js';
import { withSession } from './session-handle.js';

/** A frozen engine must not keep its jobs from being listed. */
const ENGINE_TIMEOUT_MS = 2000;

/** Lists the jobs of a live or an ended session. The file is read in this process, so the engine is not held up. */
export async function readSessionJobs(snapshot: Snapshot): Promise<JobResults> {
  if (hasEnded(snapshot.state)) return readEnded(snapshot);
  const queue = await askQueue(snapshot.folder);
  const db = openExisting(join(snapshot.folder, FILES.events));
  try {
    const results = readJobs(db, true, queue);
    return { ...results, jobs: results.jobs.map((job) => withLiveFacts(job, snapshot)) };
  } finally {
    db.close();
  }
}

/** A check of the database takes as long as the listing, so after an orderly end it is made only if something is amiss. */
function readEnded({ folder, state, samples }: Snapshot): JobResults {
  const mayHaveCrashed = state === 'interrupted' || state === 'failed';
  if (mayHaveCrashed) checkDatabase(folder, false);
  const db = openExisting(join(folder, FILES.events));
  try {
    const results = readJobs(db, false);
    if (results.jobs.length < endedCount(samples)) checkDatabase(folder);
    return results;
  } catch (error) {
    checkDatabase(folder);
    throw error;
  } finally {
    if (mayHaveCrashed) closeWhole(db);
    else db.close();
  }
}

async function askQueue(folder: string): Promise<QueueFacts> {
  const facts = await withSession(folder, (session) => {
    const asked = session.inspect({ about: 'queue' }).catch(() => NO_QUEUE);
    return within(ENGINE_TIMEOUT_MS, asked);
  });
  return facts === TIMED_OUT ? NO_QUEUE : facts;
}
