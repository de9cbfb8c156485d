import { describe, expect, test } from 'vitest';
import type { GpuDevice, GpuInventory } from '../../../src/engine/telemetry/gpu/source.js';
import { UsageError } from '../../../src/engine/util/errors.js';
import { chooseGpus, type GpuChoice, pinningEnv } from '../../../src/engine/workers/gpu-choice.js';

const BUSY = { processes: [{ pid: 4242, memoryMb: 30_000 }], memoryUsedMb: 30_000 };
const LOST = { processes: null, memoryUsedMb: null };
const NONE: GpuInventory = { kind: 'unavailable', reason: 'no NVIDIA driver is installed' };

function cards(...fields: Partial<GpuDevice>[]): GpuDevice[] {
  const idle = { name: 'H100', utilPercent: 0, memoryUsedMb: 4, memoryTotalMb: 81_559, processes: [] };
  return fields.map((own, id) => ({ id, uuid: `GPU-a${id}ff`, ...idle, ...own }));
}

function box(...fields: Partial<GpuDevice>[]): GpuInventory {
  return { kind: 'nvidia', devices: cards(...fields) };
}

function choose(wanted: number[] | 'free' | 'all', inventory: GpuInventory, visible?: string): GpuChoice {
  return chooseGpus(wanted, inventory, { share: false, env: { CUDA_VISIBLE_DEVICES: visible } });
}

describe('free and all', () => {
  test('free leaves out a GPU with a process, or with memory held by a hidden one', () => {
    expect(choose('free', box({}, BUSY, { memoryUsedMb: 9000 }, {}))).toEqual({ gpus: [0, 3], warnings: [] });
  });

  test('a display server does not take a GPU', () => {
    expect(choose('free', box({ processes: [{ pid: 9, memoryMb: 4, graphics: true }] })).gpus).toEqual([0]);
  });

  test('with no free GPU, the error says who has them', () => {
    expect(() => choose('free', box(BUSY))).toThrow(/GPU 0 is in use by PID 4242 \(29\.3 GiB\)\.\n.*--share-gpus/);
  });

  test('all refuses a GPU in use, unless it is to be shared', () => {
    expect(() => choose('all', box({}, BUSY))).toThrow(/GPU 1 is in use.*\n.*--gpus free.*--share-gpus/);
    expect(chooseGpus('all', box({}, BUSY), { share: true, env: {} })).toMatchObject({
      gpus: [0, 1],
      warnings: [{ code: 'gpu_in_use' }],
    });
  });

  test('a GPU that cannot be read is left out', () => {
    expect(choose('all', box(LOST, {}))).toMatchObject({ gpus: [1], warnings: [{ code: 'gpu_unreadable' }] });
    expect(() => choose('all', box(LOST))).toThrow('no GPU that can be read');
  });

  test('with no GPUs, the error gives the reason and the next step', () => {
    expect(() => choose('free', NONE)).toThrow(UsageError);
    expect(() => choose('all', NONE)).toThrow(/no NVIDIA driver is installed\.\nLeave out --gpus/);
  });
});

describe('an inherited CUDA_VISIBLE_DEVICES', () => {
  test.each([
    ['3, 1', [1, 3]],
    ['GPU-a2,GPU-a3ff', [2, 3]],
    ['1,-1,2', [1]],
    ['2,9,3', [2]],
  ])('%s bounds all to %j', (visible, gpus) => {
    expect(choose('all', box(BUSY, {}, {}, {}), visible)).toEqual({ gpus, warnings: [] });
  });

  test.each(['', '-1', 'GPU-a'])('"%s" allows none', (visible) => {
    expect(() => choose('free', box({}, {}), visible)).toThrow(`CUDA_VISIBLE_DEVICES is "${visible}"`);
  });

  test('MIG slices are not traded for a whole GPU', () => {
    expect(() => choose('all', box({}), 'MIG-1f2e')).toThrow('Leave out --gpus');
  });

  test('a named GPU outside it gets a warning', () => {
    expect(choose([0], box({}, {}), '1')).toMatchObject({ gpus: [0], warnings: [{ code: 'gpu_not_visible' }] });
  });

  test('it does not bound simulated GPUs', () => {
    expect(choose('all', { kind: 'simulated', devices: cards({}, {}), folder: '/loads' }, '').gpus).toEqual([0, 1]);
  });
});

describe('named GPUs', () => {
  test('keep their order, and one in use gets a warning', () => {
    expect(choose([1, 0], box({}, BUSY))).toMatchObject({ gpus: [1, 0], warnings: [{ code: 'gpu_in_use' }] });
  });

  test('the warning names the other user, the largest process first', () => {
    const owner = { user: 'ada', command: 'python train.py', treeTag: null };
    const processes = [...BUSY.processes, { pid: 77, memoryMb: 40_000, owner }];
    expect(choose([0], box({ processes, memoryUsedMb: 70_000 })).warnings[0]?.message).toBe(
      "GPU 0 is in use by ada's python train.py, PID 77; PID 4242 (68.4 GiB). Sharing it affects the figures.",
    );
  });

  test('one that does not exist is an error that lists those that do', () => {
    expect(() => choose([0, 7], box({}, {}))).toThrow(/no GPU 7\.\n.*0,1$/);
  });

  test('are taken as given where no GPU can be read', () => {
    expect(choose([2, 5], NONE)).toMatchObject({ gpus: [2, 5], warnings: [{ code: 'gpus_unchecked' }] });
  });
});

test("workers are pinned in nvidia-smi's order, and only when they have GPUs", () => {
  expect(pinningEnv([2, 3], NONE)).toEqual({ CUDA_VISIBLE_DEVICES: '2,3', CUDA_DEVICE_ORDER: 'PCI_BUS_ID' });
  expect(pinningEnv([], box({}))).toEqual({});
});

describe('AMD', () => {
  const amd: GpuInventory = { kind: 'amd', devices: cards({}, {}, {}, BUSY) };

  test.each([
    [{}, [0, 1, 2]],
    [{ ROCR_VISIBLE_DEVICES: '3,GPU-a1ff' }, [1]],
    [{ ROCR_VISIBLE_DEVICES: '2,1', CUDA_VISIBLE_DEVICES: '0' }, [2]],
    [{ HIP_VISIBLE_DEVICES: '1', CUDA_VISIBLE_DEVICES: '0' }, [1]],
  ])('under %j, free is %j', (env, gpus) => {
    expect(chooseGpus('free', amd, { share: false, env }).gpus).toEqual(gpus);
  });

  test("a worker is pinned by ROCm's variable, and an inherited one of HIP's cannot hide its GPUs", () => {
    expect(pinningEnv([2, 3], amd, {})).toEqual({ ROCR_VISIBLE_DEVICES: '2,3', HIP_VISIBLE_DEVICES: '0,1' });
    expect(pinningEnv([2, 3], amd, { HIP_VISIBLE_DEVICES: '2,3' })).toEqual({
      ROCR_VISIBLE_DEVICES: '2,3',
      HIP_VISIBLE_DEVICES: '0,1',
    });
  });
});
