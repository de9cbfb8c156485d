import { join } from 'node:path';
import { MAX_PAGE_ROWS } from '../protocol/inspect.js';
import type { Job } from '../protocol/jobs.js';
import type { JobAttempt } from '../protocol/metrics.js';
import { FILES } from '../protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { checkDatabase } from '../store/check-database.js';
import { type JobResults, readJobs } from '../store/job-table.js';
import { closeWhole, openExisting } from '../store/schema.js';
import { TIMED_OUT, within } from '../util/deadline.js';
import { FolderSession } from './session-handle.js';

/** A frozen engine must not keep its jobs from being listed. */
const ENGINE_TIMEOUT_MS = 2000;

/** Lists the jobs of a live or an ended session. The file is read in this process, so the engine is not held up. */
export async function readSessionJobs(snapshot: Snapshot): Promise<JobResults> {
  if (hasEnded(snapshot.state)) return readEnded(snapshot);
  const upcoming = await askUpcoming(snapshot.folder);
  const db = openExisting(join(snapshot.folder, FILES.events));
  try {
    const results = readJobs(db, true, upcoming);
    addLiveFacts(results.jobs, snapshot);
    return results;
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
    if (results.jobs.length < samples.completed + samples.failed + samples.cancelled) checkDatabase(folder);
    return results;
  } catch (error) {
    checkDatabase(folder);
    throw error;
  } finally {
    if (mayHaveCrashed) closeWhole(db);
    else db.close();
  }
}

/** Returns the attempts that wait to follow an earlier one. If the engine does not answer, those so far are returned. */
async function askUpcoming(folder: string): Promise<JobAttempt[]> {
  const session = new FolderSession(folder);
  const upcoming: JobAttempt[] = [];
  try {
    for (let offset = 0, more = true; more; offset += MAX_PAGE_ROWS) {
      const asked = session.inspect({ about: 'samples', list: 'queued', offset, count: MAX_PAGE_ROWS });
      const page = await within(
        ENGINE_TIMEOUT_MS,
        asked.catch(() => null),
      );
      if (page === TIMED_OUT || page === null) return upcoming;
      const again = page.rows.filter(({ attempt }) => attempt > 1);
      upcoming.push(...again.map(({ id, attempt }) => ({ sample: id, attempt })));
      // Such attempts are at the front of the queue.
      more = page.more && again.length > 0;
    }
    // The engine answers a question about a sample only after it has written all that it has recorded.
    await within(
      ENGINE_TIMEOUT_MS,
      session.inspect({ about: 'sample', id: 0 }).catch(() => null),
    );
    return upcoming;
  } finally {
    session.close();
  }
}

/** Only the engine knows what a job waits for, and how far it has got. */
function addLiveFacts(jobs: Job[], { waiting = [], oldest }: Snapshot): void {
  const reasons = new Map(waiting.map(({ id, reason }) => [id, reason]));
  const percents = new Map(oldest.map(({ id, progress_percent }) => [id, progress_percent]));
  for (const job of jobs) {
    if (job.state === 'queued') job.waiting = reasons.get(job.id) ?? null;
    if (job.state === 'running') job.progress_percent = percents.get(job.id) ?? null;
  }
}
