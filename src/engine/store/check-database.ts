import { join } from 'node:path';
import type { Report } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import { endedCount, type Snapshot } from '../protocol/snapshot.js';
import { BenchtopError, codeOf, fileCause } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { type DatabaseSummary, readDatabaseSummary } from './database-summary.js';
import { readSummary, tryReadManifest } from './manifest.js';

/** At a crash, `session.json` may be this far ahead of a sound database. */
const RECORD_LAG_S = 0.5;
/** The two files take the time of a run's start from different clocks. */
const CLOCK_SLACK_MS = 100;

/** Refuses an ended session whose database is damaged or incomplete, since a report built from it would be wrong. */
export function checkDatabase(folder: string, verify = true): void {
  const flaw = findDatabaseFlaw(folder, verify);
  if (flaw === null) return;
  const kept = readSummary(folder) === null ? '' : ` The last report is still in ${FILES.summary}.`;
  throw new BenchtopError(
    `Cannot use ${join(folder, FILES.events)}: ${flaw}. Nothing was changed.${kept}\n` +
      `If the folder was copied, copy all of it again, including any ${FILES.eventsWal}. Otherwise restore it from a backup.`,
  );
}

/**
 * Returns what is wrong with the database, as a clause, judged against the folder's other files. `verify` reads every
 * page.
 */
export function findDatabaseFlaw(folder: string, verify: boolean): string | null {
  const summary = readSummary(folder);
  const last = tryReadManifest(folder)?.snapshot ?? null;
  try {
    const database = readDatabaseSummary(folder, verify);
    return lostWal(database, last) ?? lostSamples(database, summary, last);
  } catch (error) {
    // A session that could not write at its start never had a database, and has lost nothing.
    if (summary === null && last?.state === 'failed' && endedCount(last.samples) === 0) return null;
    // Without its log, the file may not even have its tables.
    return codeOf(error) === 'SQLITE_ERROR' ? 'it has lost its tables' : fileCause(error);
  }
}

/** Any SQLite client that opens a crashed database merges the log and removes it, so its absence alone proves nothing. */
function lostWal({ lacksWal, opened, ended, samples }: DatabaseSummary, last: Snapshot | null): string | null {
  if (!lacksWal) return null;
  const isLatestRun = opened !== null && opened.atMs >= (last?.started_at ?? 0) - CLOCK_SLACK_MS;
  const lag = Math.floor((last?.live.samples_per_s ?? 0) * RECORD_LAG_S);
  const hasAll =
    last === null
      ? ended !== null
      : samples.completed >= last.samples.completed - lag && samples.issued >= endedCount(last.samples) - lag;
  return isLatestRun && hasAll ? null : `its newest part was in ${FILES.eventsWal}, which is missing or empty`;
}

function lostSamples(
  { opened, samples }: DatabaseSummary,
  summary: Report | null,
  last: Snapshot | null,
): string | null {
  // Only after these outcomes do the counts in `session.json` equal those in the database.
  const orderly = last !== null && ['completed', 'stopped', 'cancelled'].includes(last.state);
  const known = Math.max(summary?.samples.issued ?? 0, orderly ? endedCount(last.samples) : 0);
  if (samples.issued < known) return `it holds ${pluralize(samples.issued, 'sample')}, and the session ran ${known}`;
  return opened === null && summary?.session ? 'it holds no session' : null;
}
