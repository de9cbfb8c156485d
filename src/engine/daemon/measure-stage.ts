import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { OpenStage } from '../metrics/live-stages.js';
import { StageStats } from '../metrics/stage-stats.js';
import { FILES } from '../protocol/session-folder.js';
import type { Slo } from '../protocol/slo.js';
import type { StagePoint } from '../protocol/snapshot.js';
import { readSamples } from '../store/reader.js';
import { openExisting } from '../store/schema.js';

/** The engine answers its clients between batches of this size. */
const BATCH_SAMPLES = 2000;

/** Measures a stage from `events.db`, as the report does, so that a search and its report cannot disagree. */
export async function measureStage(
  folder: string,
  slo: Slo | null,
  { stage, load, durationMs }: OpenStage,
): Promise<StagePoint> {
  const stats = new StageStats(slo, new Map([[stage, load]]));
  const db = openExisting(join(folder, FILES.events));
  try {
    for (const sample of readSamples(db, stage)) {
      stats.add(sample);
      if (stats.samples.issued % BATCH_SAMPLES === 0) await nextTurn();
    }
  } finally {
    db.close();
  }
  return { ...stats.point(stage, load, durationMs), met: stats.slo?.figures().met ?? null };
}
