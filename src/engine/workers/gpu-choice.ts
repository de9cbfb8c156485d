import type { Warning } from '../protocol/report.js';
import { FOLDER_VARIABLE } from '../simulator/load-file.js';
import { isIntegrated, isInUse, isUseUnknown, roleOf } from '../telemetry/gpu/device-use.js';
import type { DeviceProcess, GpuDevice, GpuInventory } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';
import { formatMemory } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { inheritedVisibleGpus, refuseMigSlices, type VisibleGpus } from './visible-devices.js';

export interface GpuChoice {
  gpus: number[];
  warnings: Warning[];
}

interface ChoiceOptions {
  share: boolean;
  /** Jobs will wait for the GPUs, so it does not matter who uses them now. */
  wait?: boolean;
  /** `free` and `all` choose no more than this many. */
  most?: number;
  env: NodeJS.ProcessEnv;
  /** Reserves a GPU. It returns false if another session has it. */
  reserve?(device: GpuDevice): boolean;
}

/** Turns the value of `--gpus` into nvidia-smi's numbers. */
export function chooseGpus(
  wanted: number[] | 'free' | 'all',
  inventory: GpuInventory,
  options: ChoiceOptions,
): GpuChoice {
  if (inventory.kind === 'unavailable') return chooseUnseen(wanted, inventory.reason);
  const { devices } = inventory;
  // The variables refer to the machine's own GPUs, not to simulated ones.
  const visible = inventory.kind === 'simulated' ? null : inheritedVisibleGpus(inventory.kind, devices, options.env);
  const integrated = devices.filter((device) => isIntegrated(inventory.kind, device));
  if (Array.isArray(wanted)) return chooseNamed(wanted, devices, visible, integrated, options);
  const allowed = (visible?.devices ?? devices).filter((device) => !integrated.includes(device));
  if (visible !== null) refuseMigSlices(visible.value);
  if (visible?.devices.length === 0) {
    throw new UsageError(
      `--gpus ${wanted} found no GPU: ${visible.variable} is "${oneLine(visible.value)}", ` +
        `which allows none of this machine's (${numbers(devices)}).\nUnset it, or name the GPUs: --gpus 0`,
    );
  }
  const [first] = visible?.devices ?? devices;
  if (allowed.length === 0 && first !== undefined) {
    throw new UsageError(
      `--gpus ${wanted} found no GPU for a worker: ${describeIntegrated(first)}\nTo use it anyway, name it: --gpus ${first.id}`,
    );
  }
  return chooseAmong(wanted, allowed, options);
}

/** The environment that confines a worker to these GPUs. With none, the worker is not pinned. */
export function pinningEnv(
  gpus: number[],
  inventory: GpuInventory,
  inherited: NodeJS.ProcessEnv = process.env,
): Record<string, string> {
  if (gpus.length === 0) return {};
  if (inventory.kind === 'amd') {
    // The other two count within what ROCR_VISIBLE_DEVICES leaves, so an inherited value would hide the worker's GPUs.
    // Ray refuses to import unless HIP_VISIBLE_DEVICES is set as well.
    const all = [...gpus.keys()].join(',');
    const env = { ROCR_VISIBLE_DEVICES: gpus.join(','), HIP_VISIBLE_DEVICES: all };
    return inherited.CUDA_VISIBLE_DEVICES === undefined ? env : { ...env, CUDA_VISIBLE_DEVICES: all };
  }
  // GPUs are pinned by index, since vLLM fails on a UUID. By default, CUDA would number the fastest one first.
  const env = { CUDA_VISIBLE_DEVICES: gpus.join(','), CUDA_DEVICE_ORDER: 'PCI_BUS_ID' };
  return inventory.kind === 'simulated' ? { ...env, [FOLDER_VARIABLE]: inventory.folder } : env;
}

function chooseUnseen(wanted: number[] | 'free' | 'all', reason: string): GpuChoice {
  if (!Array.isArray(wanted)) {
    throw new UsageError(
      `--gpus ${wanted} found no GPU: ${reason}.\nLeave out --gpus to run unpinned, or name the GPUs: --gpus 0`,
    );
  }
  const message = `The workers are pinned to GPU ${wanted.join(', ')} unchecked: ${reason}.`;
  return { gpus: wanted, warnings: wanted.length === 0 ? [] : [{ code: 'gpus_unchecked', message }] };
}

function chooseNamed(
  wanted: number[],
  devices: GpuDevice[],
  visible: VisibleGpus | null,
  integrated: GpuDevice[],
  { wait, reserve = () => true }: ChoiceOptions,
): GpuChoice {
  const warnings: Warning[] = [];
  for (const id of new Set(wanted)) {
    const device = devices.find((candidate) => candidate.id === id);
    if (!device) throw new UsageError(`There is no GPU ${id}.\nChoose from this machine's GPUs: ${numbers(devices)}`);
    if (visible && !visible.devices.includes(device)) {
      warnings.push({
        code: 'gpu_not_visible',
        message: `GPU ${id} is outside the inherited ${visible.variable}, so it may be someone else's.`,
      });
    }
    if (integrated.includes(device))
      warnings.push({ code: 'gpu_integrated', message: `${describeIntegrated(device)} A worker may not fit on it.` });
    if (wait) continue;
    const reserved = !reserve(device);
    if (isUseUnknown(device)) warnings.push(unreadableWarning(device, 'it is used unchecked'));
    else if (reserved || isInUse(device)) warnings.push(inUseWarning(device));
  }
  return { gpus: wanted, warnings };
}

function chooseAmong(wanted: 'free' | 'all', allowed: GpuDevice[], options: ChoiceOptions): GpuChoice {
  const { share, wait, most = Number.POSITIVE_INFINITY, reserve = () => true } = options;
  const readable = allowed.filter((device) => !isUseUnknown(device));
  const [free, busy]: [GpuDevice[], GpuDevice[]] = [[], []];
  for (const device of readable) {
    if (wanted === 'free' && free.length >= most) break;
    (wait || (!isInUse(device) && reserve(device)) ? free : busy).push(device);
  }
  if (readable.length === 0) {
    throw new UsageError(
      `--gpus ${wanted} found no GPU that can be read (tried ${numbers(allowed)}).\n` +
        'See what nvidia-smi says, or name the GPUs to use them unchecked.',
    );
  }
  const evidence = busy.map(describeUse).join('\n');
  if (wanted === 'free' && free.length === 0) {
    throw new UsageError(
      `No GPU is free.\n${evidence}\nLet jobs wait for one with --wait, or share them: --gpus all --share-gpus`,
    );
  }
  if (wanted === 'all' && busy.length > 0 && !share) {
    const other = free.length > 0 ? 'Take the others with --gpus free' : 'Wait for them';
    throw new UsageError(`${evidence}\n${other}, or add --share-gpus.`);
  }
  const skipped = allowed.filter(isUseUnknown).map((device) => unreadableWarning(device, 'it is left out'));
  if (wanted === 'free') return { gpus: free.map(({ id }) => id), warnings: skipped };
  const chosen = readable.slice(0, most);
  const shared = busy.filter((device) => chosen.includes(device));
  return { gpus: chosen.map(({ id }) => id), warnings: [...skipped, ...shared.map(inUseWarning)] };
}

function describeIntegrated({ id, memoryTotalMb }: GpuDevice): string {
  return `GPU ${id} is an integrated GPU with only ${memoryTotalMb} MiB.`;
}

function inUseWarning(device: GpuDevice): Warning {
  return { code: 'gpu_in_use', gpu: device.id, message: `${describeUse(device)} Sharing it affects the figures.` };
}

function unreadableWarning({ id }: GpuDevice, consequence: string): Warning {
  return { code: 'gpu_unreadable', message: `GPU ${id} cannot be read, so ${consequence}.` };
}

function describeUse(device: GpuDevice): string {
  const { id, processes, memoryUsedMb, unifiedMemory } = device;
  if (!isInUse(device)) return `GPU ${id} is reserved by another benchtop session.`;
  const work = processes?.filter((each) => roleOf(each) === undefined) ?? [];
  const names = (work.length > 0 ? work : (processes ?? []))
    .toSorted((a, b) => (b.memoryMb ?? 0) - (a.memoryMb ?? 0))
    .map(describeProcess);
  const more = names.length > 3 ? ` and ${names.length - 3} more` : '';
  const users = names.length > 0 ? ` by ${names.slice(0, 3).join('; ')}${more}` : '';
  return `GPU ${id} is in use${users}${memoryUsedMb === null || unifiedMemory ? '' : ` (${formatMemory(memoryUsedMb)})`}.`;
}

function describeProcess({ pid, owner }: DeviceProcess): string {
  return owner ? `${owner.user}'s ${owner.command}, PID ${pid}` : `PID ${pid}`;
}

function numbers(devices: GpuDevice[]): string {
  return devices.map(({ id }) => id).join(',');
}
