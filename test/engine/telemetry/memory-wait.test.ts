import { expect, test } from 'vitest';
import { MemoryWait } from '../../../src/engine/telemetry/memory-wait.js';

const gpu = (usedMb: number, ...processes: object[]) => [{ gpu_id: 0, memory_used_mb: usedMb, processes }];
const OWN = { worker: 'w0', user: 'me', memory_used_mb: 100 };
const OTHERS = { worker: null, user: 'other', memory_used_mb: 5000 };

/** Returns how many readings the wait took after a first one of 1,000 MiB, and its warnings. */
async function wait(readings: unknown[], used = [0], limitMs = 60_000) {
  const left = [gpu(1000), ...readings];
  const codes: string[] = [];
  const memory = new MemoryWait(
    async () => left.shift() as never,
    ({ code }) => codes.push(code),
    limitMs,
  );
  await memory.untilBack(used);
  await memory.untilBack(used);
  return [readings.length - left.length, ...codes];
}

test('the wait ends when the memory is as it was, apart from what others have taken', async () => {
  expect(await wait([gpu(9000), gpu(1100, OWN), gpu(1100), gpu(0)])).toEqual([3]);
  expect(await wait([gpu(9000, OTHERS), gpu(6000, OTHERS), gpu(0)])).toEqual([2]);
  expect(await wait([gpu(9000), gpu(0)], [1])).toEqual([1]);
  expect(await wait([gpu(9000), null, gpu(0)])).toEqual([2]);
});

test('memory that never comes back is warned of', async () => {
  expect(await wait([gpu(9000), gpu(0)], [0], 0)).toEqual([1, 'gpu_memory_held']);
});
