import { totalmem, userInfo } from 'node:os';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { nowMs } from '../../../src/engine/util/clock.js';
import { NvmlStandIn, type StandInGpu, type StandInProcess } from '../../support/nvml.js';
import { isRunning, NO_SUCH_PID, sample } from './harness.js';

const nvml = new NvmlStandIn();
afterAll(() => nvml.remove());

test('the first reading comes at once, and closing delivers the unfinished sample', async () => {
  const openedAt = nowMs() / 1000;
  const sensors = { powerW: 612.3, energyJ: [9e6, 9e6 + 125.5], temperatureC: 71, smClockMhz: 1755 };
  const gpus: StandInGpu[] = [
    { name: 'H100', util: [91, 99], usedMb: [69_734, 70_100], throttle: ['power', 'hardwareThermal'], ...sensors },
  ];
  const { sampler, readings } = sample(nvml, { gpus }, { subsampleIntervalMs: 3_600_000 });
  expect(sampler.health()).toEqual({ state: 'loading' });

  await sampler.inventory();
  expect(sampler.health()).toEqual({ state: 'ok' });
  expect(sampler.gpus()).toEqual([
    {
      gpu_id: 0,
      name: 'H100',
      simulated: false,
      util_percent: 91,
      memory_used_mb: 69_734,
      memory_total_mb: 81_559,
      peak_util_percent: 91,
      peak_memory_used_mb: 69_734,
      power_w: 612.3,
      power_limit_w: 700,
      energy_j: 0,
      temperature_c: 71,
      sm_clock_mhz: 1755,
      memory_clock_mhz: 2619,
      throttle_reasons: ['power', 'thermal'],
      processes: [],
    },
  ]);
  expect(readings[0]?.timestamp).toBeGreaterThan(openedAt);
  expect(readings[0]?.timestamp).toBeLessThanOrEqual(nowMs() / 1000);

  await sampler.close();
  expect(readings.map((reading) => reading.gpus[0]?.peak_memory_used_mb)).toEqual([69_734, 70_100]);
  expect(readings[1]?.gpus[0]?.energy_j).toBe(125.5);
  expect(sampler.latest()).toBeNull();
  expect(nvml.pids('init').map(isRunning)).toEqual([false]);
});

test.each([false, true])(
  "a spike of one subsample shows in the peaks, also the run's (batched: %s)",
  async (batched) => {
    const gpus = [{ util: [0, 10, 90, 10], usedMb: [0, 1000, 70_000, 1000], pids: [process.pid] }];
    const { sampler, readings } = sample(nvml, { gpus }, { batched });
    await expect.poll(() => readings.length).toBeGreaterThan(2);

    const peaks = { peak_util_percent: 90, peak_memory_used_mb: 70_000 };
    expect(readings[1]?.gpus[0]).toMatchObject({ util_percent: 30, memory_used_mb: 1000, ...peaks });
    expect(readings[2]?.gpus[0]).toMatchObject({ peak_util_percent: 10, peak_memory_used_mb: 1000 });
    expect(sampler.gpus()[0]).toMatchObject({ util_percent: 10, memory_used_mb: 1000, ...peaks });
    expect(sampler.gpus()[0]?.processes).toMatchObject([{ user: userInfo().username }]);
  },
);

test('an unsupported field or a lost GPU is unknown, and hides nothing else', async () => {
  const gpus = [
    { util: null, usedMb: 5, powerW: null, throttle: null },
    { lost: true as const },
    { util: 40, usedMb: null },
  ];
  const { sampler } = sample(nvml, { gpus });
  await sampler.inventory();
  expect(sampler.gpus()).toMatchObject([
    {
      gpu_id: 0,
      util_percent: null,
      peak_util_percent: null,
      memory_used_mb: 5,
      power_w: null,
      energy_j: null,
      throttle_reasons: null,
      temperature_c: 35,
    },
    { gpu_id: 1, name: null, util_percent: null, memory_used_mb: null, temperature_c: null, processes: null },
    { gpu_id: 2, util_percent: 40, memory_used_mb: null, peak_memory_used_mb: null, throttle_reasons: [] },
  ]);

  nvml.script({ gpus: [{}, { util: 70 }, {}] });
  await expect.poll(() => sampler.gpus()[1]?.util_percent).toBe(70);
});

test.each([
  { driver: 470, memoryUsedMb: 4500 },
  { driver: 535, memoryUsedMb: 4000 },
  { driver: 570, memoryUsedMb: 4000 },
] as const)('driver $driver lists its cards with all their processes', async ({ driver, memoryUsedMb }) => {
  const library = new NvmlStandIn(driver);
  onTestFinished(() => library.remove());
  const pids = Array.from({ length: 40 }, (_, index) => NO_SUCH_PID + index);
  const processes: StandInProcess[] = [
    { pid: NO_SUCH_PID, kind: 'graphics', memoryMb: 4 },
    { pid: NO_SUCH_PID + 1, kind: 'both', memoryMb: 300 },
    { pid: NO_SUCH_PID + 2, memoryMb: null },
  ];
  const { sampler } = sample(library, {
    gpus: [{ usedMb: 4000, pids, throttle: ['powerBrake'] }, { pids: null }, { processes }],
  });
  expect(await sampler.inventory()).toMatchObject({
    kind: 'nvidia',
    devices: [
      {
        id: 0,
        uuid: library.uuidOf(0),
        memoryUsedMb,
        throttleReasons: ['hardware'],
        processes: pids.map((pid) => ({ pid, memoryMb: 100 })),
      },
      { id: 1, processes: null },
      { id: 2, processes: [{ memoryMb: 300 }, { memoryMb: null }, { memoryMb: 4, graphics: true }] },
    ],
  });
});

test.each([
  { script: { initStatus: 9 }, reason: 'the NVIDIA driver is not loaded' },
  { script: { gpus: [] }, reason: 'the NVIDIA driver lists no GPU' },
])("when $reason, it says so and the host's readings keep coming", async ({ script, reason }) => {
  const { sampler, readings } = sample(nvml, script);
  expect(await sampler.inventory()).toEqual({ kind: 'unavailable', reason, absent: true });
  await expect.poll(() => sampler.latest()?.cpu_percent).toBeTypeOf('number');
  expect(sampler.health()).toEqual({ state: 'unavailable', reason });
  expect([sampler.gpus(), await sampler.probe(), nvml.pids('init').length]).toEqual([[], null, 1]);

  const reading = sampler.latest();
  expect(readings[0]).toMatchObject({ cpu_percent: null, engine: { cpu_percent: null } });
  expect(reading).toMatchObject({ gpus: [], workers: [], memory_total_mb: Math.round(totalmem() / 2 ** 20) });
  expect(reading?.memory_percent).toBeCloseTo((100 * Number(reading?.memory_rss_mb)) / (totalmem() / 2 ** 20), 0);
  expect(Number(reading?.engine.memory_rss_mb) / (process.memoryUsage.rss() / 2 ** 20)).toBeCloseTo(1, 0);
});

test('under MIG utilization is unknown, and a process counts once with the memory of all its slices', async () => {
  const processes = [1000, 2000].map((memoryMb) => ({ pid: NO_SUCH_PID, memoryMb }));
  const { sampler } = sample(nvml, { gpus: [{ util: null, usedMb: 3100, processes }] });
  await sampler.inventory();
  expect(sampler.gpus()).toMatchObject([
    { util_percent: null, memory_used_mb: 3100, processes: [{ pid: NO_SUCH_PID, memory_used_mb: 3000 }] },
  ]);
});

test('a probe reads the GPUs anew, however far off the next subsample is', async () => {
  const timeouts = { probeMs: 20_000 };
  const { sampler } = sample(nvml, { gpus: [{ usedMb: 9000 }] }, { subsampleIntervalMs: 3_600_000, timeouts });
  await sampler.inventory();
  nvml.script({ gpus: [{ usedMb: 40, pids: [process.pid] }] });
  expect(await sampler.probe()).toMatchObject([{ memory_used_mb: 40, processes: [{ user: userInfo().username }] }]);
});

test('closing at once answers whoever waits for the inventory', async () => {
  const { sampler } = sample(nvml, { gpus: [{}] });
  const inventory = sampler.inventory();
  await sampler.close();
  expect(await inventory).toEqual({ kind: 'unavailable', reason: 'the GPU sampler was closed' });
});
