import { constants, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readRuntimeSettings } from '../plan/resume-state.js';
import { holdLock } from '../processes/lock.js';
import type { SessionEvent } from '../protocol/events.js';
import type { Report } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import { hasEnded } from '../protocol/snapshot.js';
import { writeReport } from '../report/write-report.js';
import { readDatabaseSummary } from '../store/database-summary.js';
import { exitCodeOf, finalCounts, interrupted } from '../store/final-snapshot.js';
import { rewriteEndedManifest } from '../store/manifest.js';
import { readOrRecoverManifest } from '../store/manifest-recovery.js';
import { closeWhole, openForWriting } from '../store/schema.js';
import { batchWriter } from '../store/writer.js';
import { nowMs } from '../util/clock.js';
import { BenchtopError, fileCause, fileRemedy } from '../util/errors.js';
import { mayAccess } from '../util/system-files.js';

const ENGINE_KILLED: SessionEvent[] = [
  {
    type: 'warning',
    warning: {
      code: 'engine_killed',
      message: 'The engine did not answer, so cancel killed it. The report holds what it had recorded until then.',
    },
  },
  { type: 'ended', outcome: 'cancelled', failure: null },
];

/** Rewrites an ended session's report. For a read-only folder, it returns the stored one. */
export function rebuildReport(folder: string, eventsCsv: boolean): Promise<Report> {
  return withRebuildError(folder, async () => {
    if (!mayAccess(folder, constants.W_OK) && !eventsCsv)
      return JSON.parse(readFileSync(join(folder, FILES.summary), 'utf8'));
    return whileLocked(folder, () => writeResults(folder, eventsCsv));
  });
}

/** Records the end and writes the report for an engine that `cancel` had to kill. */
export function finishCancelled(folder: string): Promise<Report> {
  return withRebuildError(folder, () =>
    whileLocked(folder, () => {
      if (readDatabaseSummary(folder, false).ended === null) {
        const db = openForWriting(join(folder, FILES.events));
        const events = ENGINE_KILLED.map((event) => ({ atMs: nowMs(), event }));
        batchWriter(db)({ attempts: [], jobs: [], events, observations: [], metrics: [] });
        closeWhole(db);
      }
      return writeResults(folder, readRuntimeSettings(folder).plan.events_csv);
    }),
  );
}

async function writeResults(folder: string, eventsCsv: boolean): Promise<Report> {
  const report = await writeReport(folder, { eventsCsv });
  const manifest = readOrRecoverManifest(folder);
  // After a crash, the manifest is a moment older than `events.db`, which may even hold the session's end.
  const snapshot = hasEnded(manifest.snapshot.state) ? manifest.snapshot : interrupted(manifest.snapshot);
  snapshot.samples = finalCounts(report, snapshot.samples.planned);
  if (snapshot.state !== report.outcome && snapshot.state !== 'failed') {
    Object.assign(snapshot, { state: report.outcome, failure: report.failure });
    snapshot.exit_code = exitCodeOf(snapshot, readRuntimeSettings(folder).plan.patience.max_error_rate, report);
  }
  await rewriteEndedManifest(folder, { ...manifest, snapshot });
  return report;
}

async function whileLocked(folder: string, write: () => Promise<Report>): Promise<Report> {
  const unlock = await holdLock(join(folder, FILES.lock));
  if (unlock === null)
    throw new BenchtopError(`Another benchtop process is using ${folder}. Try again when it has finished.`);
  try {
    return await write();
  } finally {
    unlock();
  }
}

async function withRebuildError(folder: string, rebuild: () => Promise<Report>): Promise<Report> {
  try {
    return await rebuild();
  } catch (error) {
    if (error instanceof BenchtopError) throw error;
    throw new BenchtopError(
      `Cannot rebuild the report in ${folder}: ${fileCause(error)}.\n${fileRemedy(error)}, or copy the folder elsewhere and try there.`,
    );
  }
}
