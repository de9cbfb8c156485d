import { expect, test } from 'vitest';
import { energyFigures, GpuStats } from '../../../src/engine/metrics/gpu-stats.js';
import { Timeline } from '../../../src/engine/metrics/timeline.js';
import type { GpuSample, ResourceReading } from '../../../src/engine/protocol/gpus.js';

/** Under load from 1.5 s to 6.5 s, with a pause from 3 s to 4 s. */
function tally(meters: (number | null | 'lost')[][], given = [[0]]) {
  const timeline = new Timeline([
    { atMs: 3000, event: { type: 'clock', state: 'paused' } },
    { atMs: 4000, event: { type: 'clock', state: 'counting' } },
  ]);
  const gpus = new GpuStats((span) => timeline.measuredWithin([{ fromMs: 1500, toMs: 6500 }], span), [given]);
  for (const [timestamp, joules] of meters.entries()) {
    const cards = joules.map((energy_j, gpu_id) => ({
      gpu_id,
      energy_j: energy_j === 'lost' ? null : energy_j,
      ...(energy_j === 'lost' && { memory_used_mb: null, processes: null, temperature_c: null, sm_clock_mhz: null }),
      util_percent: timestamp === 4 ? 0 : 80,
      peak_memory_used_mb: timestamp === 0 ? 900 : 100,
    }));
    gpus.add({ timestamp, gpus: cards as GpuSample[] } as ResourceReading);
  }
  return gpus.figures(4000);
}

const steady = Array.from({ length: 8 }, (_, second) => [100 * second, 700 * second]);

test('energy and means cover the measured time, and peaks the whole session', () => {
  expect(tally(steady)[0]).toMatchObject({ energy_j: 400, mean_util_percent: 80, peak_memory_used_mb: 900 });
});

test("tokens per joule leave out other people's GPUs", () => {
  expect(energyFigures(tally(steady), 1000)).toEqual({ joules: 400, output_tokens_per_j: 2.5 });
  expect(energyFigures(tally(steady, [[0], [1]]), null)).toEqual({ joules: 3200, output_tokens_per_j: null });
  expect(energyFigures(tally(steady, [[]]), 1000)).toEqual({ joules: null, output_tokens_per_j: null });
});

test('a counter bridges the loss of its GPU, but one that stops early gives no figure', () => {
  const gap = steady.map((joules, second) => (second === 5 ? ['lost' as const] : joules));
  expect(tally(gap)[0]?.energy_j).toBe(400);
  expect(tally(steady.slice(0, 5))[0]?.energy_j).toBeNull();
});

test.each<[string, (number | null | 'lost')[]]>([
  ['a break in the metering', [0, 100, 200, 300, 400, 'lost', null, 500]],
  ['a meter that starts anew', [0, 'lost', 'lost', 'lost', 'lost', 0, 100, 200]],
  ['a loss that lies partly outside the measured time', [0, 'lost', 'lost', 300, 400, 500, 600, 700]],
])('%s is not metered time', (_, joules) => {
  expect(tally(joules.map((each) => [each]))[0]?.energy_j).toBeNull();
});
