import { chmodSync, constants, copyFileSync, existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { eventsOf } from '../protocol/events.js';
import { isRamp, type Ramp } from '../protocol/load.js';
import type { ConfigFigures, Report } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import type { Snapshot } from '../protocol/snapshot.js';
import { writeReport } from '../report/write-report.js';
import { readSummary } from '../store/manifest.js';
import { readEvents } from '../store/reader.js';
import { openExisting } from '../store/schema.js';
import { BenchtopError, fileCause } from '../util/errors.js';
import { orNull } from '../util/system-files.js';
import { readLevels } from './levels.js';
import { type Setup, setupOf } from './settings.js';
import type { RunLevel } from './stages.js';

const EXIT_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

export interface ComparedRun {
  folder: string;
  report: Report;
  levels: RunLevel[];
  /** The setup is `null` if the session's settings cannot be read. */
  setup: Setup | null;
  /** More samples failed than its own `--max-error-rate` allows. */
  failedTooOften: boolean;
  /** A saved summary has its path here. It has no samples, and few settings. */
  file?: string;
  /** The ramp is `null` for any other load, and absent if it is not known. */
  ramp?: Ramp | null;
  /** A grid also has the settings with which its winner ran. */
  winnerSetup?: Setup | null;
  /** This is set once a grid has been reduced to its winner. */
  winner?: ConfigFigures;
}

/** Reads an ended session, and changes nothing in its folder. */
export async function readRun({ folder, state, exit_code }: Snapshot): Promise<ComparedRun> {
  let scratch: string | null = null;
  const clean = (signal?: NodeJS.Signals): void => {
    if (scratch !== null) rmSync(scratch, { recursive: true, force: true, maxRetries: 2 });
    for (const each of EXIT_SIGNALS) process.off(each, clean);
    if (signal) process.kill(process.pid, signal);
  };
  try {
    let report = storedReport(folder, state);
    if (report === null) {
      for (const signal of EXIT_SIGNALS) process.on(signal, clean);
      // SQLite has to write in order to recover a database, and the folder may be read-only.
      scratch = mkdtempSync(join(tmpdir(), 'benchtop-compare-'));
      copyDatabase(folder, scratch);
      report = await writeReport(scratch);
    }
    const db = openExisting(join(scratch ?? folder, FILES.events));
    try {
      const events = readEvents(db);
      const steps = eventsOf(events, 'opened').at(-1)?.steps ?? null;
      return {
        folder,
        report,
        levels: readLevels(db, events, report),
        ramp: isRamp(steps) ? steps : null,
        setup: readSetup(folder, report),
        winnerSetup: report.best && readSetup(folder, report, report.best.config),
        failedTooOften: report.failure === null && exit_code === 1,
      };
    } finally {
      db.close();
    }
  } catch (error) {
    if (error instanceof BenchtopError) throw error;
    const room = scratch === null ? '' : ` Its database is recovered in ${tmpdir()}, which needs room for it.`;
    throw new BenchtopError(
      `Cannot read ${join(folder, FILES.events)}: ${fileCause(error)}.\nIf the folder was copied, copy all of it.${room}`,
    );
  } finally {
    // A signal that came during the reading is handled only after a whole turn of the event loop.
    await setImmediate().then(() => setImmediate());
    clean();
  }
}

function readSetup(folder: string, report: Report, config?: number): Setup | null {
  return orNull(() => setupOf(JSON.parse(readFileSync(join(folder, FILES.settings), 'utf8')), report, config));
}

/** Returns `null` unless the session ended cleanly, since the report may otherwise predate a `continue`. */
function storedReport(folder: string, state: Snapshot['state']): Report | null {
  if (state === 'interrupted' || state === 'failed') return null;
  if ([FILES.eventsWal, FILES.eventsJournal].some((name) => existsSync(join(folder, name)))) return null;
  const report = readSummary(folder);
  return report?.format === 1 && report.outcome === state ? report : null;
}

function copyDatabase(folder: string, scratch: string): void {
  for (const name of [FILES.events, FILES.eventsWal, FILES.eventsJournal]) {
    if (name !== FILES.events && !existsSync(join(folder, name))) continue;
    copyFileSync(join(folder, name), join(scratch, name), constants.COPYFILE_FICLONE);
    chmodSync(join(scratch, name), 0o600);
  }
}
