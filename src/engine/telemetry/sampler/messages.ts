import type { ProcessDetail } from '../../protocol/processes.js';
import type { GpuDevice, GpuInventory } from '../gpu/source.js';
import type { MachineUse } from '../host/host-meter.js';

const IDLE_POLL_MS = 1000;

/** A GPU, given by its number, or the driver's startup can hang or crash the sampler. */
export type DriverPart = number | 'driver';

export interface ChildSettings {
  parentPid: number;
  subsamples: number;
  subsampleIntervalMs: number;
  simulated?: { folder: string; gpus: number };
  withTrees: boolean;
  withDetails: boolean;
  batched: boolean;
  hostIntervalMs: number;
  idle: boolean;
  /** The machine has NVIDIA GPUs, so AMD's must not take their numbers if the driver goes away. */
  onlyNvidia: boolean;
  /** If this is false, descriptor 3 may be any file that Node has opened. */
  recordsLastCall: boolean;
  quarantined: DriverPart[];
}

/** While the owner is idle, it has no peak to catch, and only needs to see a GPU come free. */
export function pollIntervalMs(
  { subsampleIntervalMs }: Pick<ChildSettings, 'subsampleIntervalMs'>,
  idle: boolean,
): number {
  return idle ? Math.max(subsampleIntervalMs, IDLE_POLL_MS) : subsampleIntervalMs;
}

export interface Subsample {
  type: 'subsample';
  monotonicMs: number;
  gpus: GpuDevice[] | null;
  machine?: MachineUse;
  /** Only a full read has the details, and only if the settings ask for them. */
  details?: ProcessDetail[];
  /** If subsamples are batched, these are the ones since the last message, oldest first. */
  earlier?: Subsample[];
  probe?: number;
}

/** The child lists the GPUs, then sends subsamples. Unless batched, each goes at once, so that a crash loses no peak. */
export type ChildMessage =
  /** The next call is the first to this part, and may be slow. */
  { type: 'waking'; part: DriverPart } | { type: 'inventory'; inventory: GpuInventory } | Subsample;

export type ParentMessage =
  | { type: 'probe'; probe: number }
  | { type: 'idle'; idle: boolean }
  | { type: 'retry'; part: DriverPart }
  /** Asks for one last subsample, after which the child exits. */
  | { type: 'finish' };
