import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bracket, nextSearchStep } from '../../../src/engine/load/search.js';
import { type Judged, SloStats } from '../../../src/engine/metrics/slo.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import type { Search, StepResult } from '../../../src/engine/protocol/load.js';

function judge(slo: string, samples: Partial<Judged>[]) {
  const tally = new SloStats({
    bounds: parseSettings({ slo }, null).slo ?? [],
    attainment: 0.75,
    attainment_is_gate: false,
  });
  const good = {
    status: 'completed' as const,
    disturbed: false,
    ttftMs: 10,
    tpotMs: 1,
    latencyMs: 20,
    waitMs: 0,
    chunkMs: [],
  };
  for (const sample of samples) tally.add({ ...good, ...sample });
  return tally.figures();
}

test('the wait for a slot counts, a failure is a miss, and cancelled or frozen samples are not judged', () => {
  const samples = [
    {},
    { waitMs: 95 },
    { status: 'failed' as const },
    { tpotMs: null },
    { status: 'cancelled' as const },
    { disturbed: true, ttftMs: 900 },
  ];
  expect(judge('ttft<100ms,tpot<2ms', samples)).toMatchObject({ attainment: 0.5, met: false });
  expect(judge('ttft<=105ms', samples)).toMatchObject({ attainment: 0.75, met: true });
});

test('a gate takes failures for the slowest samples', () => {
  const samples = [10, 20, 30, 40].map((ttftMs) => ({ ttftMs, chunkMs: [0, 1, ttftMs] }));
  const values = (all: Partial<Judged>[]) =>
    judge('ttft.p50<1s,ttft.p99<1s,ttft.mean<1s,itl.max<1s', all).gates.map(({ value_ms }) => value_ms);
  expect(values(samples)).toEqual([25, expect.closeTo(39.7), 25, 39]);
  expect(values([...samples, { status: 'failed' }])).toEqual([30, null, null, null]);
  expect(judge('ttft.p50<1s', []).met).toBe(false);
});

test.each([
  { slo: 'ttft<200' },
  { slo: 'ttft>2s' },
  { slo: 'ttft.p101<2s' },
  { sweep: '1,2' },
  { sweep: 'concurrency=1.5' },
  { 'find-max': 'rate=9..2' },
])('%o is refused with the right form', (flags) =>
  expect(() => parseSettings(flags, null)).toThrow(/such as|the form/),
);

test('whatever is skipped or flattered by short steps, the answer rests on whole steps and comes soon', () => {
  const search: Search = { knob: 'rate', low: 1, high: 200, confirm: true };
  const holds = (capacity: number, flattery: number, skips: (boolean | null)[]) => {
    const results: StepResult[] = [];
    for (
      let step = nextSearchStep(search, results);
      step && results.length < 60;
      step = nextSearchStep(search, results)
    ) {
      const guess = skips[results.length] ?? null;
      const met = guess ?? step.level <= capacity * (step.long ? 1 : flattery);
      results.push({ ...step, stage: results.length, met, skipped: guess !== null });
    }
    expect(results.length).toBeLessThan(skips.length === 0 ? 22 : 60);
    const { met, missed } = bracket(results);
    expect(met).toMatchObject({ long: true, skipped: false });
    expect(missed?.skipped).toBe(false);
    expect(capacity / (met?.level ?? 0)).toSatisfy((ratio: number) => ratio >= 1 && ratio <= 1.05);
  };
  const skips = fc.array(fc.constantFrom(true, false, null, null), { maxLength: 12 });
  fc.assert(fc.property(fc.integer({ min: 2, max: 190 }), fc.constantFrom(1, 1.2, 50), skips, holds), {
    seed: 7,
    numRuns: 300,
  });
});

test('a search ends within ten steps and 5% below any capacity, or at the end of its range', () => {
  const ranges = fc.record({
    knob: fc.constantFrom('rate', 'concurrency'),
    low: fc.integer({ min: 1, max: 20 }),
    high: fc.integer({ min: 21, max: 5000 }),
  });
  const holds = (search: Search, capacity: number) => {
    const results: StepResult[] = [];
    for (
      let level = nextSearchStep(search, results)?.level ?? null;
      level !== null && results.length < 20;
      level = nextSearchStep(search, results)?.level ?? null
    )
      results.push({ level, stage: results.length, met: level <= capacity });
    expect(results.length).toBeLessThanOrEqual(10);
    const found = bracket(results).met?.level ?? null;
    if (capacity < search.low) expect(found).toBeNull();
    else if (capacity >= search.high) expect(found).toBe(search.high);
    else expect(capacity / (found ?? 0)).toBeLessThanOrEqual(1.05);
  };
  fc.assert(fc.property(ranges, fc.oneof(fc.nat(40), fc.nat(6000)), holds), { seed: 7, numRuns: 500 });
});
