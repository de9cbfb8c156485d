import { join } from 'node:path';
import { readRuntimeSettings } from '../plan/resume-state.js';
import type { Plan } from '../protocol/plan.js';
import type { Report } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import { openExisting } from '../store/schema.js';
import type { ExportFormat } from './common/export-format.js';

const WRITE_LENGTH = 64 * 1024;

/** Yields an ended session in a format, in pieces of a size that is worth a write. */
export function* exportSession(folder: string, report: Report, format: ExportFormat): Generator<string> {
  const plan = readPlan(folder);
  const db = openExisting(join(folder, FILES.events));
  try {
    let text = '';
    // The oldest reports do not say whether they are of requests or of jobs.
    for (const piece of format({ folder, report: { target: plan?.target.kind, ...report }, plan, db })) {
      text += piece;
      if (text.length < WRITE_LENGTH) continue;
      yield text;
      text = '';
    }
    yield text;
  } finally {
    db.close();
  }
}

function readPlan(folder: string): Plan | null {
  try {
    return readRuntimeSettings(folder).plan ?? null;
  } catch {
    // A report needs only events.db, so an export goes on without the few values that come from the plan.
    return null;
  }
}
