import { join } from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Judgement } from '../load/stage-runner.js';
import { efficiencyOf, type Hardware } from '../metrics/efficiency.js';
import type { StageTime } from '../metrics/live-stages.js';
import { configResult } from '../metrics/ranking.js';
import { StageStats } from '../metrics/stage-stats.js';
import type { Plan } from '../protocol/plan.js';
import { FILES } from '../protocol/session-folder.js';
import { readSamples } from '../store/sample-reader.js';
import { openExisting } from '../store/schema.js';

/** The engine answers its clients between batches of this size. */
const BATCH_SAMPLES = 2000;

/** Measures a step's stages from `events.db`, as the report does, so that the two cannot disagree about the SLO. */
export async function measureStages(
  folder: string,
  plan: Plan,
  stages: StageTime[],
  hardware: Hardware,
): Promise<Judgement> {
  const measured = new Map(
    stages.map((time) => [
      time.stage,
      { ...time, stats: new StageStats(plan.slo, new Map([[time.stage, time.load]])) },
    ]),
  );
  const [first = 0, last = 0] = [stages[0]?.stage, stages.at(-1)?.stage];
  const fromSample = Math.min(...stages.map((each) => each.fromSample));
  const db = openExisting(join(folder, FILES.events));
  try {
    let read = 0;
    for (const sample of readSamples(db, { stages: [first, last], fromSample })) {
      measured.get(sample.stage)?.stats.add(sample);
      if (++read % BATCH_SAMPLES === 0) await nextTurn();
    }
  } finally {
    db.close();
  }
  const judgement: Judgement = { points: [], results: [] };
  for (const { stage, load, durationMs, stats } of measured.values()) {
    const slo = stats.slo?.figures() ?? null;
    judgement.points.push({ ...stats.point(stage, load, durationMs), met: slo?.met ?? null });
    if (!plan.grid || stats.samples.issued === 0) continue;
    const figures = stats.figures({ durationMs, pausedMs: 0 });
    judgement.results.push(
      configResult({ stage, load, ...figures, slo }, efficiencyOf(figures, hardware), plan.grid.rank),
    );
  }
  return judgement;
}
