import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { SampleStats } from '../metrics/sample-stats.js';
import type { EndedStage, StageResult } from '../metrics/stage-stats.js';
import { sampleTimings } from '../metrics/timings.js';
import { FILES } from '../protocol/session-folder.js';
import type { Slo } from '../protocol/slo.js';
import { readSamples } from '../store/reader.js';
import { openExisting } from '../store/schema.js';

/** The engine answers its watchers between batches of this size. */
const BATCH_SAMPLES = 2000;

/** Measures a stage from `events.db` with the report's own code, so that a search and its report cannot disagree. */
export async function measureStage(
  folder: string,
  slo: Slo,
  { stage, load, durationMs }: EndedStage,
): Promise<StageResult> {
  const tally = new SampleStats(slo, new Map([[stage, load]]));
  const db = openExisting(join(folder, FILES.events));
  try {
    let count = 0;
    for (const sample of readSamples(db, stage)) {
      tally.add(sample, sampleTimings(sample));
      if (++count % BATCH_SAMPLES === 0) await nextTurn();
    }
  } finally {
    db.close();
  }
  return { ...tally.figures({ durationMs, pausedMs: 0 }), slo: tally.slo?.figures() ?? null };
}
