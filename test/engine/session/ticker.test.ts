import { expect, onTestFinished, test, vi } from 'vitest';
import { Ticker } from '../../../src/engine/session/ticker.js';

test('the ticks slow down after a second of idleness, and are fast again as soon as there is work', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  let idle = true;
  const [onTick, onIdleChange] = [vi.fn(), vi.fn()];
  const ticker = new Ticker(() => idle, onTick, onIdleChange);
  const ticksIn = (ms: number) => {
    onTick.mockClear();
    vi.advanceTimersByTime(ms);
    return onTick.mock.calls.length;
  };

  expect([ticksIn(1000), ticksIn(10_000)]).toEqual([20, 2]);
  idle = false;
  ticker.wakeIfBusy();
  expect(ticksIn(2000)).toBe(40);
  expect(onIdleChange.mock.calls).toEqual([[true], [false]]);
});
