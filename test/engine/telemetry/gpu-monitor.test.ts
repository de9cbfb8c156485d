import { expect, test } from 'vitest';
import type { EventSink } from '../../../src/engine/protocol/events.js';
import type { GpuSample, ResourceReading } from '../../../src/engine/protocol/gpus.js';
import { GpuMonitor } from '../../../src/engine/telemetry/gpu-monitor.js';
import { sampleGpu, sampleProcess } from '../../ui/sample-view.js';

function watching(given: number[][], probed: GpuSample[] = []) {
  const warned: string[] = [];
  const watch = new GpuMonitor({
    given,
    events: {} as EventSink,
    warn: ({ code, message }) => warned.push(`${code} ${message}`),
    probe: async () => probed,
  });
  return { watch, warned };
}

test('a lost GPU and an outage are each warned of once', () => {
  const { watch, warned } = watching([[0]]);
  const reading = { timestamp: 1, gpus: [0, 1, 2].map((id) => sampleGpu(id)) } as ResourceReading;
  for (const unreadable of [[2], [1, 2], [1, 2]]) watch.take(reading, [], { state: 'ok', unreadable });
  watch.outage('it hangs');
  watch.outage('it hangs');
  watch.take(reading, [], { state: 'stale', reason: 'it hangs' });
  expect(warned).toEqual([
    expect.stringMatching(/^gpu_unreadable GPU 1 could not be read/),
    expect.stringMatching(/^gpu_unreadable The GPUs .*it hangs/),
  ]);
});

test("the answer to a kill does not name the worker's next job as a holder", async () => {
  const holding = (pid: number) => [
    {
      ...sampleGpu(0),
      memory_used_mb: 10_240,
      processes: [sampleProcess(pid, { worker: 'w0', memory_used_mb: 10_240 })],
    },
  ];
  const { watch } = watching([[0]], holding(8));
  watch.trackTree(1, { worker: 'w0', job: null }, new Promise(() => {}));
  expect(await watch.release('w0', holding(7))).toBe('GPU 0 got 10.0 GiB back.');
});
