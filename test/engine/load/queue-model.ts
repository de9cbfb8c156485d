import { onTestFinished, vi } from 'vitest';
import type { SchedulerParts } from '../../../src/engine/load/scheduler.js';
import { bracket } from '../../../src/engine/load/search.js';
import { StageRunner } from '../../../src/engine/load/stage-runner.js';
import { SloStats } from '../../../src/engine/metrics/slo.js';
import { planLength, planLoad } from '../../../src/engine/plan/load.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import { planSlo, planSteps, withFirstStep } from '../../../src/engine/plan/slo-and-steps.js';
import type { Plan } from '../../../src/engine/protocol/plan.js';
import type { Slo } from '../../../src/engine/protocol/slo.js';
import { nowMs, Stopwatch } from '../../../src/engine/util/clock.js';
import { seededRandom } from '../../../src/engine/util/random.js';

/** A server with one queue. A request takes `ms`, give or take `spread` of it, and its first token a quarter of that. */
export interface Model {
  slots: number;
  ms: number;
  spread: number;
}

/** One stage on the model, which knows each request's timings as soon as it is issued. */
function modelStage(model: Model, slo: Slo, seed: number, stage: number) {
  const stats = new SloStats(slo);
  const random = seededRandom(seed, `server ${stage}`);
  const freeMs = Array.from({ length: model.slots }, () => 0);
  const served = { issued: 0, stats, freeMs, serve };
  function serve(atMs: number) {
    const slot = freeMs.indexOf(Math.min(...freeMs));
    const queuedMs = Math.max(0, (freeMs[slot] ?? 0) - atMs);
    const ownMs = model.ms * (1 + model.spread * (2 * random() - 1));
    const [ttftMs, latencyMs] = [queuedMs + ownMs / 4, queuedMs + ownMs];
    freeMs[slot] = atMs + latencyMs;
    served.issued++;
    stats.add({
      status: 'completed',
      disturbed: false,
      ttftMs,
      tpotMs: null,
      latencyMs,
      waitMs: 0,
      chunkMs: [],
      tokensHidden: false,
    });
  }
  return served;
}

/** Runs a sweep or a search through the engine's own stage runner and scheduler, against the model and in simulated time. */
export async function runSteps(model: Model, flags: Record<string, string>, seed: number) {
  vi.useFakeTimers({ toFake: ['hrtime'] });
  onTestFinished(() => void vi.useRealTimers());
  const advanceTo = (atMs: number) => vi.advanceTimersByTime(Math.max(0, atMs - nowMs()) + 0.001);
  const given = parseSettings(flags, null);
  const steps = planSteps(given);
  const settings = withFirstStep(given, steps);
  const slo = planSlo(settings, 'openai') as Slo;
  const [load, length] = [planLoad(settings, 'openai', 1, false), planLength(settings, 100)];
  const plan = { steps, slo, load, length, warmup: 0, patience: { retries: 0 } } as Plan;

  const stages: ReturnType<typeof modelStage>[] = [];
  let alarmMs = 0;
  const scheduling: SchedulerParts = {
    seed,
    stalledMs: () => 0,
    alarm: { isSet: false, set: (atMs) => (alarmMs = atMs), clear() {}, fire() {} },
    dispatcher: {
      inFlight: { size: 0 },
      assign: (_, queue) => ({
        queued: [...queue.upcoming()][0],
        issue({ stage, plannedMs }) {
          stages[stage] ??= modelStage(model, slo, seed, stage);
          stages[stage].serve(plannedMs);
        },
      }),
    },
  };
  const judge = async ([{ stage }]: { stage: number }[]) => {
    advanceTo(Math.max(...stages[stage].freeMs));
    return { points: [{ stage, completed: stages[stage].issued, failed: 0, met: stages[stage].stats.figures().met }] };
  };
  const runner = new StageRunner(
    { plan, resumed: null, events: { event() {} }, judge } as never,
    scheduling,
    new Stopwatch(),
  );
  const startMs = nowMs();
  for (runner.begin(); runner.spec !== null; runner.moveOn()) {
    if (runner.judging) await Promise.resolve();
    else {
      runner.scheduler.pump(true);
      advanceTo(alarmMs);
    }
  }
  const seconds = (nowMs() - startMs) / 1000;
  return { found: bracket(runner.results).met?.level ?? 0, results: runner.results, stages, seconds };
}
