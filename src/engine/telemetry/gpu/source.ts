import { type GpuId, gpuIdOn } from '../../protocol/gpu-id.js';
import type { ThrottleReason } from '../../protocol/gpus.js';

export interface DeviceProcess {
  /** In a container, this may be the host's PID, so it is never signalled. */
  pid: number;
  memoryMb: number | null;
  /** The process only draws, like a display server. */
  graphics?: true;
  /** The process computes and draws, like a remote desktop. */
  alsoGraphics?: true;
  /** The owner is absent if the PID cannot be verified from here. */
  owner?: ProcessOwner;
}

export interface ProcessOwner {
  user: string;
  command: string;
  treeTag: number | null;
  /** The sampler's parent fills this in, because only it knows the tags. */
  worker?: string | null;
}

/** This is one GPU at one moment, numbered as in nvidia-smi or ROCm. `null` is unknown, and `Mb` is MiB. */
export interface GpuDevice {
  id: number;
  /** The engine adds this to the GPUs of a node. */
  host?: string;
  name: string | null;
  uuid: string | null;
  utilPercent: number | null;
  memoryUsedMb: number | null;
  memoryTotalMb: number | null;
  /** The GPU shares the host's memory, and the two figures above are the host's. */
  unifiedMemory?: true;
  powerW: number | null;
  throttleReasons: ThrottleReason[] | null;
  processes: DeviceProcess[] | null;
  /** These five have no peak or mean, so only a full read asks for them. */
  powerLimitW: number | null;
  energyCounterJ: number | null;
  temperatureC: number | null;
  smClockMhz: number | null;
  memoryClockMhz: number | null;
}

type GpuOrigin = { kind: 'nvidia'; driver: string | null } | { kind: 'amd' } | { kind: 'simulated'; folder: string };

/** `absent` means that the machine has no GPU, as opposed to a driver that fails. */
export type NoGpus = { kind: 'unavailable'; reason: string; absent?: boolean };

export type GpuInventory = (GpuOrigin & { devices: GpuDevice[] }) | NoGpus;

/**
 * How much of a GPU is read. `load` is the values that have a mean or a peak, `processes` adds the process lists, and
 * `full` adds the rest. A source may read more than it is asked for.
 */
export type ReadDepth = 'load' | 'processes' | 'full';

/** A source's calls may hang or crash, so only the sampler process makes them. */
export interface GpuSource {
  readonly origin: GpuOrigin;
  readonly count: number;
  /** Users of these GPUs hold device files with this prefix open. It is `null` if PIDs need no verifying. */
  readonly devicePrefix: string | null;
  refresh?(): void;
  read(id: number, depth: ReadDepth): GpuDevice;
}

export function unknownDevice(id: number): GpuDevice {
  return {
    id,
    name: null,
    uuid: null,
    utilPercent: null,
    memoryUsedMb: null,
    memoryTotalMb: null,
    powerW: null,
    throttleReasons: null,
    processes: null,
    powerLimitW: null,
    energyCounterJ: null,
    temperatureC: null,
    smClockMhz: null,
    memoryClockMhz: null,
  };
}

export function deviceId({ host, id }: Pick<GpuDevice, 'host' | 'id'>): GpuId {
  return gpuIdOn(host, id);
}
