import fc from 'fast-check';
import { expect } from 'vitest';
import type { Control } from '../../src/engine/protocol/control.js';
import type { TestSession } from './box.js';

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
