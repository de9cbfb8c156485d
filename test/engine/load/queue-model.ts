import { Arrivals, fitTo, type PacedLoad } from '../../../src/engine/load/arrivals.js';
import { SampleQueue } from '../../../src/engine/load/sample-queue.js';
import { lengthOf } from '../../../src/engine/load/stage-runner.js';
import { bracket, loadAt, nextStep } from '../../../src/engine/load/steps.js';
import { SloStats } from '../../../src/engine/metrics/slo.js';
import { planLength, planLoad } from '../../../src/engine/plan/load.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import { planSlo, planSteps, withFirstStep } from '../../../src/engine/plan/slo-and-steps.js';
import type { Search, StepResult } from '../../../src/engine/protocol/load.js';
import type { LengthPlan } from '../../../src/engine/protocol/plan.js';
import type { Slo } from '../../../src/engine/protocol/slo.js';
import { seededRandom } from '../../../src/engine/util/random.js';

/** A server with one queue. A request takes `ms`, give or take `spread` of it, and its first token a quarter of that. */
export interface Model {
  slots: number;
  ms: number;
  spread: number;
}

/** Runs one step in simulated time. */
export function serve(model: Model, slo: Slo, load: PacedLoad, length: LengthPlan, seed: number, stage = 0) {
  const [arrivals, queue, tally] = [new Arrivals(load, seed, stage), new SampleQueue(length), new SloStats(slo)];
  const random = seededRandom(seed, `server ${stage}`);
  const freeMs = Array.from({ length: model.slots }, () => 0);
  for (let atMs = 0; !queue.isExhausted(atMs); atMs = arrivals.nextMs ?? 0) {
    const slot = freeMs.indexOf(Math.min(...freeMs));
    const queuedMs = Math.max(0, (freeMs[slot] ?? 0) - atMs);
    const ownMs = model.ms * (1 + model.spread * (2 * random() - 1));
    const latencyMs = queuedMs + ownMs;
    freeMs[slot] = atMs + latencyMs;
    const ttftMs = queuedMs + ownMs / 4;
    tally.add({ status: 'completed', disturbed: false, ttftMs, tpotMs: null, latencyMs, waitMs: 0, chunkMs: [] });
    queue.take();
    arrivals.take();
  }
  return { met: tally.figures().met, issued: queue.issued, ms: Math.max(...freeMs) };
}

export function planOf(flags: Record<string, string>) {
  const given = parseSettings(flags, null);
  const steps = planSteps(given) as Search;
  const settings = withFirstStep(given, steps);
  const load = planLoad(settings, 'openai', 1, false);
  return { steps, load, slo: planSlo(settings, 'openai') as Slo, length: planLength(settings, 100) };
}

export function search(model: Model, flags: Record<string, string>, seed: number) {
  const { steps, load, slo, length } = planOf(flags);
  const results: StepResult[] = [];
  let seconds = 0;
  for (let step = nextStep(steps, results); step !== null; step = nextStep(steps, results)) {
    const [own, stage] = [lengthOf(step, length), results.length];
    const { met, ms } = serve(model, slo, fitTo(loadAt(load, step.level), own), own, seed, stage);
    results.push({ ...step, stage, met });
    seconds += ms / 1000;
  }
  return { found: bracket(results).met?.level ?? 0, seconds };
}
