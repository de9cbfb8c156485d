import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, afterEach, expect, test } from 'vitest';
import { NvmlStandIn } from '../../support/nvml.js';
import { sample } from './harness.js';

const nvml = new NvmlStandIn();
const sys = join(String(nvml.env.BENCHTOP_TEST_ROOT), 'sys');
afterEach(() => rmSync(sys, { recursive: true }));
afterAll(() => nvml.remove());

const NO_NVIDIA = { initStatus: 9 };
const MI210 = {
  product_name: 'Instinct MI210',
  unique_id: 'f980f88e',
  gpu_busy_percent: 87,
  mem_info_vram_used: 3 * 2 ** 30,
  mem_info_vram_total: 64 * 2 ** 30,
  'hwmon/hwmon4/power1_average': 251_000_000,
  'hwmon/hwmon4/power1_cap': 300_000_000,
  'hwmon/hwmon4/temp1_input': 64_000,
  'hwmon/hwmon4/freq1_input': 1_700_000_000,
  'hwmon/hwmon4/freq2_input': 1_600_000_000,
};

function write(folder: string, files: Record<string, string | number>) {
  for (const [name, value] of Object.entries(files)) {
    mkdirSync(dirname(join(sys, folder, name)), { recursive: true });
    writeFileSync(join(sys, folder, name), `${value}\n`);
  }
}

function addCard(index: number, address: string, files: Record<string, string | number>) {
  write(`devices/${address}`, { vendor: '0x1002', ...files });
  for (const name of [`card${index}`, `renderD${128 + index}`]) {
    mkdirSync(join(sys, 'class/drm', name), { recursive: true });
    symlinkSync(join(sys, 'devices', address), join(sys, 'class/drm', name, 'device'));
  }
}

test("GPUs are read in ROCm's order, with their processes, and a missing or broken file costs one field", async () => {
  addCard(0, '0000:03:00.0', { gpu_busy_percent: 'busy', 'hwmon/hwmon2/power1_input': 90_000_000 });
  addCard(1, '0000:c1:00.0', MI210);
  write('class/kfd/kfd', {
    'topology/nodes/0/properties': 'simd_count 0\ndrm_render_minor 0',
    'topology/nodes/2/properties': 'simd_count 416\ndrm_render_minor 129',
    'topology/nodes/2/gpu_id': 51_000,
    'topology/nodes/10/properties': 'simd_count 416\ndrm_render_minor 128',
    'topology/nodes/10/gpu_id': 7000,
    [`proc/${process.pid}/vram_51000`]: 2 ** 31,
    [`proc/${process.pid}/vram_7000`]: 0,
  });
  const { sampler } = sample(nvml, NO_NVIDIA);
  expect(await sampler.inventory()).toMatchObject({ kind: 'amd', devices: [{ uuid: 'GPU-f980f88e' }, { uuid: null }] });
  expect(sampler.gpus()).toMatchObject([
    {
      name: 'Instinct MI210',
      util_percent: 87,
      memory_used_mb: 3072,
      memory_total_mb: 65_536,
      power_w: 251,
      power_limit_w: 300,
      temperature_c: 64,
      sm_clock_mhz: 1700,
      memory_clock_mhz: 1600,
      throttle_reasons: null,
      processes: [{ pid: process.pid, memory_used_mb: 2048, user: expect.any(String) }],
    },
    { gpu_id: 1, util_percent: null, memory_used_mb: null, power_w: 90, processes: [] },
  ]);
  await expect.poll(() => sampler.gpus()[0]?.energy_j).toBeGreaterThan(0);

  rmSync(join(sys, 'devices/0000:c1:00.0'), { recursive: true });
  await expect.poll(() => sampler.gpus()).toMatchObject([{ memory_used_mb: null }, { power_w: 90 }]);
});

test("without the compute driver, AMD's GPUs are listed in the order of the bus", async () => {
  addCard(0, '0000:02:00.0', { vendor: '0x1a03' });
  addCard(1, '0000:c1:00.0', MI210);
  addCard(2, '0000:43:00.0', { gpu_busy_percent: 5 });
  const { sampler } = sample(nvml, NO_NVIDIA);
  await sampler.inventory();
  expect(sampler.gpus()).toMatchObject([{ util_percent: 5 }, { util_percent: 87, processes: null }]);
});

test('an AMD GPU does not hide a broken NVIDIA driver', async () => {
  addCard(0, '0000:c1:00.0', MI210);
  const { sampler } = sample(nvml, { initStatus: 18 });
  expect(await sampler.inventory()).toMatchObject({ kind: 'unavailable', reason: expect.stringContaining('reboot') });
});
