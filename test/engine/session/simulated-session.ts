import { onTestFinished, vi } from 'vitest';
import type { ResumeState } from '../../../src/engine/load/sample-queue.js';
import { planLength, planLoad } from '../../../src/engine/plan/load.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import { planSteps, withFirstStep } from '../../../src/engine/plan/slo-and-steps.js';
import { emptyReply, type Reply } from '../../../src/engine/protocol/attempt.js';
import { CAPABILITIES } from '../../../src/engine/protocol/capabilities.js';
import type { Control } from '../../../src/engine/protocol/control.js';
import { NO_READINGS } from '../../../src/engine/protocol/snapshot.js';
import { applyControl } from '../../../src/engine/session/controls.js';
import { Session } from '../../../src/engine/session/session.js';
import { viewOf } from '../../../src/engine/session/snapshot.js';
import { ABORTED, type Target } from '../../../src/engine/targets/target.js';
import { nowMs } from '../../../src/engine/util/clock.js';

export interface Scenario {
  flags: Record<string, string | boolean>;
  /** How many seconds a sample takes once it is served. A negative time ends in a failure. */
  seconds(sample: number): number;
  workers?: number;
  /** How many requests each server serves at once. Without it, the samples are jobs. */
  slots?: number;
  /** The controls to send, by the second. */
  controls?: Record<number, Control>;
  resumed?: Partial<ResumeState>;
}

export interface Reading {
  atS: number;
  etaS: number | null;
  /** How long the session really went on. */
  leftS: number;
}

/** Runs a real session against a simulated target on a fake clock, and reads its ETA once a second. */
export async function readEtas(scenario: Scenario): Promise<Reading[]> {
  vi.useFakeTimers({
    toFake: ['hrtime', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate'],
  });
  onTestFinished(() => void vi.useRealTimers());
  const session = sessionOf(scenario);
  const startMs = nowMs();
  let endS: number | null = null;
  void session.ended.then(() => (endS = (nowMs() - startMs) / 1000));
  session.start();
  const etas: (number | null)[] = [];
  // The readings fall between the whole seconds, at which samples end.
  for (await vi.advanceTimersByTimeAsync(500); endS === null; await vi.advanceTimersByTimeAsync(1000)) {
    const control = scenario.controls?.[etas.length];
    if (control) void applyControl(session, control);
    await vi.advanceTimersByTimeAsync(0);
    etas.push(viewOf(session, () => NO_READINGS).eta_s);
  }
  return etas.map((etaS, atS) => ({ atS, etaS, leftS: (endS ?? 0) - atS - 0.5 }));
}

function sessionOf(scenario: Scenario): Session {
  const { flags, workers = 1, slots, resumed } = scenario;
  const kind = slots === undefined ? 'command' : 'openai';
  const given = parseSettings(flags, null);
  const steps = planSteps(given);
  const settings = withFirstStep(given, steps);
  const length = planLength(settings, 100);
  const plan = {
    ...{ target: { kind }, steps, slo: null, warmup: 0, seed: 1, length },
    load: planLoad(settings, kind, workers, false),
    workers: { command: null, gpus: Array(workers).fill([]), ready_timeout_ms: null, restarts: 0 },
    patience: { timeout_ms: null, drain_timeout_ms: null, retries: 0, max_error_rate: 1 },
  };
  const past = { workers: new Map(), again: [], stage: 1, results: [], stages: [], length, firstSample: 0 };
  return new Session({
    ...{ plan, target: targetOf(scenario, kind), needs: {}, redact: String, prepare: async () => undefined },
    resumed: resumed ? { ...past, ...resumed } : null,
    dataset: { size: 100, dueMs: (row: number) => 500 * row, rowFor: (number: number) => ({ number, row: {} }) },
    events: { attempt() {}, event() {}, observe() {} },
  } as never);
}

/** Each worker serves its samples in their order of arrival. */
function targetOf({ seconds, slots = 1000 }: Scenario, kind: 'command' | 'openai'): Target {
  const freeMs = new Map<string, number[]>();
  const open = new Map<number, (reply: Reply) => void>();
  return {
    capabilities: CAPABILITIES[kind],
    probe: async () => ({ state: 'ready' }),
    issue({ sample, endpoint: { worker } }) {
      const [sentMs, lengthS] = [nowMs(), seconds(sample)];
      const free = freeMs.get(worker) ?? Array<number>(slots).fill(0);
      const earliestMs = Math.min(...free);
      const endMs = Math.max(sentMs, earliestMs) + 1000 * Math.abs(lengthS);
      freeMs.set(worker, free.with(free.indexOf(earliestMs), endMs));
      const error = lengthS < 0 ? { kind: 'exit_1', message: 'failed' } : null;
      return new Promise((resolve) => {
        open.set(sample, resolve);
        setTimeout(() => resolve({ ...emptyReply(nowMs(), error), sentMs }), endMs - sentMs);
      });
    },
    abort: (sample) => open.get(sample)?.(emptyReply(nowMs(), ABORTED)),
    progress: () => null,
    close: async () => undefined,
  };
}
