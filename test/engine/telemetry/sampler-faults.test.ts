import { execa } from 'execa';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { entryPoint } from '../../../src/engine/util/package-files.js';
import { NvmlStandIn } from '../../support/nvml.js';
import { isRunning, sample } from './harness.js';

const nvml = new NvmlStandIn();
afterAll(() => nvml.remove());

test.each([
  { fault: 'hang', reason: 'the GPU driver is not answering' },
  { fault: 'crash', reason: 'the GPU sampler crashed (SIGSEGV)' },
] as const)('after a $fault the values are unknown, the peaks stay, and readings resume', async ({ fault, reason }) => {
  const { sampler } = sample(
    nvml,
    { gpus: [{ util: 80, usedMb: 9000, energyJ: 500 }] },
    { timeouts: { hangMs: 400, startMs: 5000, firstBackoffMs: 400 } },
  );
  await sampler.inventory();

  nvml.script({ gpus: [{ util: 80, usedMb: 9000, energyJ: 500 }], fault });
  await expect.poll(() => sampler.health()).toEqual({ state: 'stale', reason });
  const known = Object.entries(sampler.gpus()[0] ?? {}).filter(([, value]) => value !== null);
  expect(Object.fromEntries(known)).toEqual({
    gpu_id: 0,
    name: 'Stand-in GPU',
    simulated: false,
    memory_total_mb: 81_559,
    peak_util_percent: 80,
    peak_memory_used_mb: 9000,
    power_limit_w: 700,
    energy_j: expect.any(Number),
  });
  expect(sampler.latest()?.gpus[0]?.util_percent ?? null).toBeNull();

  nvml.script({ gpus: [{ util: 20, usedMb: 100, energyJ: 90_500 }] });
  await expect
    .poll(() => sampler.gpus())
    .toMatchObject([{ util_percent: 20, peak_util_percent: 80, energy_j: 90_000 }]);
  expect(sampler.health()).toEqual({ state: 'ok' });
  expect(nvml.pids('init').filter(isRunning)).toHaveLength(1);
});

test.each(['hang', 'crash'] as const)('one GPU that makes the driver %s does not blind the others', async (fault) => {
  const timeouts = { hangMs: 1000, firstRetryMs: 3_600_000 };
  const { sampler } = sample(nvml, { gpus: [{}, { usedMb: 9000 }, {}] }, { timeouts });
  await sampler.inventory();

  nvml.script({ gpus: [{}, { fault }, { util: 30 }] });
  await expect
    .poll(() => sampler.gpus())
    .toMatchObject([
      { util_percent: 0 },
      { name: 'Stand-in GPU', util_percent: null, memory_used_mb: null, peak_memory_used_mb: 9000 },
      { util_percent: 30 },
    ]);
  expect(sampler.health()).toEqual({ state: 'ok', unreadable: [1] });
  expect(nvml.pids(fault)).toHaveLength(1);
});

test('GPUs that hang from the start leave the others listed, and are read once they have recovered', async () => {
  const gpus = [{ fault: 'hang' as const }, {}, { fault: 'hang' as const }];
  const { sampler } = sample(nvml, { gpus }, { timeouts: { wakeMs: 400, hangMs: 400 } });
  expect(await sampler.inventory()).toMatchObject({ devices: [{ name: null }, { memoryUsedMb: 0 }, { name: null }] });
  nvml.script({ gpus: [{ util: 55 }, {}, {}] });
  await expect.poll(() => sampler.gpus()).toMatchObject([{ name: 'Stand-in GPU', util_percent: 55 }, {}, {}]);
});

test('while the driver hangs the host is read, and a restart that hangs is soon given up', async () => {
  const { sampler, readings } = sample(nvml, { gpus: [{}] }, { timeouts: { hangMs: 400, restartMs: 400 } });
  const outages: string[] = [];
  await sampler.inventory();
  sampler.onOutage = (reason) => outages.push(reason);
  nvml.script({ gpus: [{}], fault: 'hang' });
  await expect.poll(() => nvml.pids('hang').length).toBeGreaterThan(1);
  const before = readings.length;
  await expect.poll(() => readings.length).toBeGreaterThan(before);
  expect(readings.at(-1)).toMatchObject({ memory_rss_mb: expect.any(Number), gpus: [{ energy_j: null }] });

  nvml.script({ gpus: [{}] });
  await expect.poll(() => sampler.health()).toEqual({ state: 'ok' });
  expect(outages).toContain('the GPU driver is not answering');
});

test("a driver that crashes as it starts does not cost the host's readings", async () => {
  const { sampler } = sample(nvml, { fault: 'crash' }, { timeouts: { firstRetryMs: 3_600_000 } });
  await expect.poll(() => sampler.latest()).toMatchObject({ gpus: [], memory_rss_mb: expect.any(Number) });
  expect(sampler.health()).toEqual({ state: 'unavailable', reason: 'the GPU sampler crashed (SIGSEGV)' });
});

test('a probe of a driver that hangs is answered with null', async () => {
  const { sampler } = sample(nvml, { gpus: [{ hangAfterReads: 1 }] }, { timeouts: { probeMs: 50, hangMs: 60_000 } });
  await sampler.inventory();
  expect(await sampler.probe()).toBeNull();
});

test('a driver that goes away in mid-run is asked again until it is back', async () => {
  const { sampler } = sample(nvml, { gpus: [{}] }, { timeouts: { maxBackoffMs: 200 } });
  await sampler.inventory();
  nvml.script({ gpus: [{}], fault: 'crash' });
  await expect.poll(() => sampler.health().state).toBe('stale');

  nvml.script({ initStatus: 9 });
  await expect.poll(() => sampler.health()).toEqual({ state: 'stale', reason: 'the NVIDIA driver is not loaded' });
  nvml.script({ gpus: [{}] });
  await expect.poll(() => sampler.health()).toEqual({ state: 'ok' });
});

test('a driver that hangs from the start holds up neither the inventory nor closing', async () => {
  const { sampler } = sample(nvml, { fault: 'hang' }, { timeouts: { inventoryMs: 100 } });
  expect(await sampler.inventory()).toEqual({
    kind: 'unavailable',
    reason: 'the GPU driver did not answer within 100 ms',
  });
  await expect.poll(() => nvml.pids('hang')).toHaveLength(1);
  await sampler.close();
  expect(nvml.pids('hang').map(isRunning)).toEqual([false]);
});

test('closing during a hang still delivers the subsamples from before it', async () => {
  const { sampler, readings } = sample(nvml, { gpus: [{ usedMb: [7, 8], hangAfterReads: 2 }] });
  await expect.poll(() => nvml.pids('hang')).toHaveLength(1);

  await sampler.close();
  expect(readings.map(({ gpus }) => gpus[0]?.peak_memory_used_mb)).toEqual([7, 8]);
  expect(nvml.pids('hang').map(isRunning)).toEqual([false]);
});

test('a child that hangs in the driver dies when its parent is killed', async () => {
  nvml.script({ fault: 'hang' });
  nvml.forgetEvents();
  const forkSampler = `require('node:child_process').fork(
    process.argv[1], [JSON.stringify({ parentPid: process.pid, subsampleIntervalMs: 10, quarantined: [] })], { execArgv: [] })`;
  const parent = execa(process.execPath, ['-e', forkSampler, entryPoint('sampler')], {
    env: nvml.env,
    stdio: 'ignore',
    reject: false,
  });
  onTestFinished(() => {
    parent.kill('SIGKILL');
    for (const pid of nvml.pids('hang').filter(isRunning)) process.kill(pid, 'SIGKILL');
  });
  await expect.poll(() => nvml.pids('hang').map(isRunning)).toEqual([true]);

  parent.kill('SIGKILL');
  await expect.poll(() => nvml.pids('hang').map(isRunning)).toEqual([false]);
});
