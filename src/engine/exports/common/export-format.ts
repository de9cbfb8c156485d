import type { Plan } from '../../protocol/plan.js';
import type { Report } from '../../protocol/report.js';
import type { Db } from '../../store/schema.js';

export interface ExportSource {
  folder: string;
  report: Report;
  /** This is `null` if `runtime_settings.json` cannot be read. */
  plan: Plan | null;
  db: Db;
}

/** Yields a session's text in pieces. A format that has no meaning for the session throws before the first piece. */
export type ExportFormat = (source: ExportSource) => Iterable<string>;
