import fc from 'fast-check';
import { expect, test } from 'vitest';
import { StampClock } from '../../../../../src/engine/targets/http/timestamps/stamp-clock.js';

/** Two clocks on which each reading takes a microsecond, or the next of `holdUpsMs`. */
function clocks() {
  const time = { sessionMs: 1000, offsetMs: 1_800_000_000_000, holdUpsMs: [] as number[] };
  const read = () => {
    time.sessionMs += time.holdUpsMs.shift() ?? 0.001;
    return time.sessionMs;
  };
  return { time, clock: new StampClock(() => read() + time.offsetMs, read) };
}

const step = fc.constantFrom(0, 0, 0, 0.2, -0.2, 3, -3, 1000, -1000, 3_600_000, -3_600_000);
const wait = fc.integer({ min: 1, max: 50 });
const holdUpsMs = fc.array(fc.constantFrom(0.001, 10), { maxLength: 4 });

test('a stamp gives its true time, or none if the clock was set since the last read, however the thread is held up', () => {
  const read = fc.record({ stepMs: step, arrives: wait, waits: wait, holdUpsMs, stepsWhileWaiting: fc.boolean() });
  fc.assert(
    fc.property(fc.array(read, { maxLength: 20 }), (reads) => {
      const { time, clock } = clocks();
      for (const { stepMs, arrives, waits, holdUpsMs, stepsWhileWaiting } of reads) {
        const sinceMs = time.sessionMs;
        const arrivedMs = sinceMs + arrives;
        const stampMs = arrivedMs + time.offsetMs + (stepsWhileWaiting ? 0 : stepMs);
        Object.assign(time, { sessionMs: arrivedMs + waits, offsetMs: time.offsetMs + stepMs });
        time.holdUpsMs = [...holdUpsMs];
        const atMs = clock.convert(stampMs, sinceMs, time.sessionMs);
        if (stepMs === 0) expect(atMs).toBeCloseTo(arrivedMs, 1);
        else expect(atMs).toBeNull();
      }
    }),
    { seed: 18 },
  );
});

test('after a step, a socket that was last read before it has no time once, whichever socket noticed the step', () => {
  const { time, clock } = clocks();
  const stampOfOldClock = 1010 + time.offsetMs;
  Object.assign(time, { sessionMs: 1020, offsetMs: time.offsetMs + 500 });
  expect(clock.convert(1015 + time.offsetMs, 1005, 1020)).toBeNull();
  expect(clock.convert(stampOfOldClock, 1005, time.sessionMs)).toBeNull();
  time.sessionMs = 1040;
  expect(clock.convert(1030 + time.offsetMs, 1021, 1040)).toBeCloseTo(1030, 2);
});
