import { afterAll, beforeAll, expect, test } from 'vitest';
import type { GpuSample } from '../../src/engine/protocol/gpus.js';
import { ResourceSampler } from '../../src/engine/telemetry/sampler/sampler.js';
import { numberIn, query } from './nvidia-smi.js';

/** Our field, nvidia-smi's, and how far ours may lie outside nvidia-smi's values from just before and after. */
const FIELDS = [
  ['memory_total_mb', 'memory.total', 1],
  ['memory_used_mb', 'memory.used', 16],
  ['util_percent', 'utilization.gpu', 10],
  ['power_w', 'power.draw', 15],
  ['power_limit_w', 'enforced.power.limit', 0.1],
  ['temperature_c', 'temperature.gpu', 2],
  ['sm_clock_mhz', 'clocks.sm', 60],
  ['memory_clock_mhz', 'clocks.mem', 1],
] as const;

const THROTTLES = {
  power: ['sw_power_cap'],
  thermal: ['sw_thermal_slowdown', 'hw_thermal_slowdown'],
  hardware: ['hw_slowdown', 'hw_power_brake_slowdown'],
};

// A busy card changes between any two reads, so a comparison gets a few tries.
const RETRY = { retry: 4 };

const sampler = new ResourceSampler({ subsamples: 5, subsampleIntervalMs: 200, timeouts: { inventoryMs: 120_000 } });
beforeAll(() => sampler.inventory());
afterAll(() => sampler.close());

async function probe(): Promise<GpuSample[]> {
  const gpus = await sampler.probe();
  if (gpus === null) throw new Error(`The sampler read no GPU: ${JSON.stringify(sampler.health())}`);
  return gpus;
}

test('the GPUs have the same numbers, names and UUIDs', async () => {
  const rows = await query('gpu', ['index', 'name', 'uuid']);
  const cards = rows.map(({ index, name, uuid }) => ({ id: Number(index), name, uuid }));
  expect(await sampler.inventory()).toMatchObject({ kind: 'nvidia', devices: cards });
});

test.each(FIELDS)('%s agrees with %s', RETRY, async (ours, theirs, tolerance) => {
  const [before, gpus, after] = [await query('gpu', [theirs]), await probe(), await query('gpu', [theirs])];
  expect(gpus).toHaveLength(before.length);
  for (const [id, gpu] of gpus.entries()) {
    const values = [before, after].flatMap((rows) => numberIn(rows[id]?.[theirs]) ?? []);
    if (values.length === 0) expect(gpu[ours], `GPU ${id}`).toBeNull();
    else {
      expect(gpu[ours], `GPU ${id}`).toBeGreaterThanOrEqual(Math.min(...values) - tolerance);
      expect(gpu[ours], `GPU ${id}`).toBeLessThanOrEqual(Math.max(...values) + tolerance);
    }
  }
});

test('the throttle reasons agree', RETRY, async () => {
  const field = (name: string) => `clocks_throttle_reasons.${name}`;
  const rows = await query('gpu', Object.values(THROTTLES).flat().map(field));
  const active = rows.map((row) =>
    Object.entries(THROTTLES).flatMap(([reason, names]) =>
      names.some((name) => row[field(name)] === 'Active') ? reason : [],
    ),
  );
  expect((await probe()).map(({ throttle_reasons }) => throttle_reasons ?? [])).toEqual(active);
});

test('every compute process is listed on its GPU, with its memory', RETRY, async ({ skip }) => {
  const uuids = (await query('gpu', ['uuid'])).map(({ uuid }) => uuid);
  const apps = await query('compute-apps', ['gpu_uuid', 'pid', 'used_gpu_memory']);
  if (apps.length === 0) skip('no process is using a GPU: start one to check this');
  const gpus = await probe();
  for (const { gpu_uuid, pid, used_gpu_memory } of apps) {
    const ours = gpus[uuids.indexOf(gpu_uuid)]?.processes?.find((each) => each.pid === Number(pid));
    const memoryMb = numberIn(used_gpu_memory);
    expect(ours, `PID ${pid}`).toMatchObject({ memory_used_mb: memoryMb && expect.closeTo(memoryMb, -1) });
  }
});

test("the energy grows at the rate of nvidia-smi's power", RETRY, async ({ skip }) => {
  const [first, startMs] = [await probe(), performance.now()];
  const watts: (number | null)[][] = [];
  while (performance.now() - startMs < 5000) {
    watts.push((await query('gpu', ['power.draw'])).map((row) => numberIn(row['power.draw'])));
  }
  const [last, seconds] = [await probe(), (performance.now() - startMs) / 1000];
  const powered = last.filter(({ gpu_id }) => watts.every((row) => row[gpu_id] !== null));
  if (powered.length === 0) skip('no card reports its power');
  for (const { gpu_id, energy_j } of powered) {
    const meanW = watts.reduce((sum, row) => sum + Number(row[gpu_id]), 0) / watts.length;
    const ratio = (Number(energy_j) - Number(first[gpu_id]?.energy_j)) / seconds / meanW;
    expect(Math.abs(ratio - 1), `GPU ${gpu_id}`).toBeLessThan(0.2);
  }
});
