import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect } from 'vitest';
import type { Control } from '../../src/engine/protocol/control.js';
import type { Box, TestSession } from './box.js';
import { kill, stateOf } from './box.js';

/** Draws the sequences of a chaos test. `CHAOS_RUNS` sets their number, and `CHAOS_SEED` chooses others. */
export function chaosSequences<Sequence>(sequence: fc.Arbitrary<Sequence>, defaultRuns: number): Sequence[] {
  const { CHAOS_RUNS = defaultRuns, CHAOS_SEED = 1 } = process.env;
  return fc.sample(sequence, { seed: Number(CHAOS_SEED), numRuns: Number(CHAOS_RUNS) });
}

/** An order may be refused, as when the session is ending, but it must be answered. A refusal gives `null`. */
export function sendOrder(session: TestSession, control: Control): Promise<string | null> {
  return session.control(control).catch((error) => {
    expect(error.name, error.stack).toBe('BenchtopError');
    return null;
  });
}

/** An order, or `crash-engine`, or a verb that starts with `crash` for a worker. */
type Action = { verb: string; worker?: string };

async function act(session: TestSession, action: Action) {
  if (!action.verb.startsWith('crash')) return void (await sendOrder(session, action as Control));
  const { engine_pid, workers } = await session.snapshot();
  const pid = action.verb === 'crash-engine' ? engine_pid : workers.find(({ id }) => id === action.worker)?.pid;
  if (pid && stateOf(pid) !== null) kill(pid, 'SIGKILL');
}

/** Takes each step without waiting for its answer, and returns once the session has ended cleanly and has a report. */
export async function playToEnd(box: Box, session: TestSession, steps: [action: Action, gapMs: number][]) {
  const actions = [];
  for (const [action, gapMs] of steps) {
    actions.push(act(session, action));
    await sleep(gapMs);
  }
  // Whatever state that has left, resuming must lead to an end.
  const last = await session.until(({ state, exit_code, workers }) => {
    if (state === 'held' || workers.some((each) => each.state === 'paused' || each.state === 'held'))
      actions.push(act(session, { verb: 'resume' }));
    return exit_code !== null;
  });
  await Promise.all(actions);
  await box.expectNothingLeft();
  expect(last.failure ?? '', JSON.stringify(steps)).not.toContain('failed inside');
  if (last.state === 'interrupted') await box.ok('report');
}
