import { expect, test } from 'vitest';
import { rampLevels, rampTimes } from '../../../src/engine/load/ramp.js';
import { withRampSpans } from '../../../src/engine/metrics/ramp-spans.js';

const RAMP = { knob: 'rate', from: 10, to: 110, duration_ms: 100_000 } as const;

test('a rate rises in a straight line, so each stage gets the arrivals of its mean rate', () => {
  expect(rampLevels(RAMP)).toEqual([15, 25, 35, 45, 55, 65, 75, 85, 95, 105]);
  for (const arrival of ['constant', 'poisson'] as const) {
    const times = [...rampTimes(RAMP, { mode: 'rate', rate: 15, arrival, concurrency: null }, 7)];
    const counts = rampLevels(RAMP).map(
      (_, stage) => times.filter((ms) => Math.floor(ms / 10_000 + 1e-9) === stage).length,
    );
    expect(counts).toEqual(rampLevels(RAMP).map((rate) => 10 * rate));
    expect(times).toEqual(times.toSorted((a, b) => a - b));
    if (arrival === 'constant') expect(times.filter((ms) => ms < 1999).length).toBe(22);
  }
});

test('a concurrency rises in whole numbers from the first to the last', () => {
  expect(rampLevels({ ...RAMP, knob: 'concurrency', from: 2, to: 5 })).toEqual([2, 3, 4, 5]);
  expect(rampLevels({ ...RAMP, knob: 'concurrency', from: 1, to: 64 })).toEqual([1, 8, 15, 22, 29, 36, 43, 50, 57, 64]);
});

test("a stage's time leaves out the latency that it shares with the next, and grows when the server falls behind", () => {
  const opened = { atMs: 0, event: { type: 'opened', steps: RAMP } };
  const begun = [0, 1, 2, 3].map((stage) => ({ atMs: 10 * stage, event: { type: 'stage', stage, first_sample: 0 } }));
  // Replies take 8 in the first two stages. The third leaves a backlog, which the last halves.
  const ends = [18, 28, 50, 55];
  const spans = new Map(ends.map((toMs, stage) => [stage, { fromMs: 10 * stage, toMs }]));
  const adjusted = withRampSpans(spans, [opened, ...begun] as never);
  expect([...adjusted.values()].map(({ fromMs, toMs }) => toMs - fromMs)).toEqual([18, 10, 22, 10]);
  expect(withRampSpans(spans, begun as never)).toBe(spans);
});
