import { expect, test, vi } from 'vitest';
import { Alarm } from '../../../src/engine/load/alarm.js';
import { openFineTimer } from '../../../src/engine/load/fine-timer.js';
import { nowMs } from '../../../src/engine/util/clock.js';

test('alarms fire once, in order and never early, unless they are cleared', async () => {
  const startMs = nowMs();
  const rung: [number, boolean][] = [];
  const alarms = [30.5, 3_600_000, 10.25, -5, 20].map((afterMs) => {
    const alarm = new Alarm(() => rung.push([afterMs, nowMs() >= startMs + afterMs]));
    alarm.set(startMs + afterMs);
    return alarm;
  });
  alarms[4]?.clear();
  await expect.poll(() => rung).toEqual([-5, 10.25, 30.5].map((afterMs) => [afterMs, true]));
  expect(alarms.map(({ isSet }) => isSet)).toEqual([false, true, false, false, false]);
});

test("the system's fine timer is there, and can be set again", async () => {
  const ring = vi.fn();
  const timer = openFineTimer(ring);
  for (const count of [1, 2]) {
    timer?.(0.1);
    await expect.poll(() => ring.mock.calls.length).toBe(count);
  }
});
