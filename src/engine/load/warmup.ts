import type { Load } from '../protocol/load.js';
import type { Plan } from '../protocol/plan.js';
import { exactly, SampleQueue } from './sample-queue.js';
import { Scheduler, type SchedulerParts, type Stage } from './scheduler.js';

const WARMUP_STAGE = -1;
/** Warm-up samples have negative ids, so a timed warm-up ends after this many at the latest. */
const MOST_TIMED_SAMPLES = 100_000_000;

/** Returns the scheduler of the warm-up before a stage, or `null` if there is none. */
export function warmupBefore({ load, schedule }: Stage, plan: Plan, scheduling: SchedulerParts): Scheduler | null {
  const { warmup, warmup_ms: timeMs = null } = plan;
  const samples = timeMs === null ? warmup : MOST_TIMED_SAMPLES;
  if (samples === 0) return null;
  // A schedule belongs to the measured samples, and a burst would send all of a timed warm-up at once.
  const isSteady = schedule !== undefined || (timeMs !== null && load.mode === 'burst');
  const steady: Load = { mode: 'concurrency', concurrency: load.concurrency ?? plan.workers.gpus.length };
  const queue = new SampleQueue({ ...exactly(samples), max_duration_ms: timeMs }, 0, null, -samples);
  return new Scheduler(scheduling, queue, { number: WARMUP_STAGE, load: isSteady ? steady : load });
}
