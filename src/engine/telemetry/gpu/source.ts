import type { ThrottleReason } from '../../protocol/gpus.js';

export interface DeviceProcess {
  /** In a container this may be the host's number, so it is only ever shown. */
  pid: number;
  memoryMb: number | null;
  /** It only draws, like a display server. */
  graphics?: true;
  /** It both computes and draws, like a remote desktop. */
  alsoGraphics?: true;
  /** Absent if the PID is not known to be one of this machine's, as seen from here. */
  owner?: ProcessOwner;
}

export interface ProcessOwner {
  user: string;
  command: string;
  /** Of its process tree. */
  treeTag: number | null;
  /** Filled in by the sampler's parent, which alone knows the marks. */
  worker?: string | null;
}

/** One GPU at one moment. `null` is unknown, and `Mb` is MiB. */
export interface GpuDevice {
  /** nvidia-smi's number, or ROCm's. */
  id: number;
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

/** `reason` is a clause, such as "no NVIDIA driver is installed". */
export type NoGpus = { kind: 'unavailable'; reason: string };

export type GpuInventory = (GpuOrigin & { cards: GpuDevice[] }) | NoGpus;

/** Where readings come from. Its calls may hang or crash, so only the sampler's child process makes them. */
export interface GpuSource {
  readonly origin: GpuOrigin;
  readonly count: number;
  /** How the device files begin that a user of these GPUs holds open. `null` if its PIDs are always our own. */
  readonly devicePrefix: string | null;
  /** Called before each round of the cards. */
  refresh?(): void;
  read(id: number, full: boolean): GpuDevice;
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
