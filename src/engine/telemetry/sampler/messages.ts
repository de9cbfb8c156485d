import type { GpuDevice, GpuInventory } from '../gpu/source.js';
import type { MachineUse } from '../host/host-meter.js';

/** What can hang or crash the child: a card by its number, or the driver as it starts. */
export type DriverPart = number | 'driver';

/** The child's only argument, as JSON. */
export interface ChildSettings {
  parentPid: number;
  subsamples: number;
  subsampleIntervalMs: number;
  simulated?: { folder: string; gpus: number };
  /** Whether anyone wants the CPU and memory of marked trees. */
  withTrees: boolean;
  /** The machine is known to have NVIDIA cards, so AMD's must not take their numbers if the driver goes away. */
  onlyNvidia: boolean;
  /** Whether descriptor 3 is the trail. If not, it may be any file that Node has opened. */
  recordsLastCall: boolean;
  /** Left alone until the parent asks for a retry. */
  quarantined: DriverPart[];
}

export interface Subsample {
  type: 'subsample';
  monotonicMs: number;
  /** `null` while there is no driver to ask. */
  gpus: GpuDevice[] | null;
  /** Comes with the subsample that ends a reading. */
  machine?: MachineUse;
  /** The number of the probe that this answers. */
  probe?: number;
}

/** The child lists the GPUs, then sends each subsample as it is taken, so that a crash loses no peak. */
export type ChildMessage =
  /** The next call is the first to this part, and may be slow. */
  { type: 'waking'; part: DriverPart } | { type: 'inventory'; inventory: GpuInventory } | Subsample;

export type ParentMessage =
  | { type: 'probe'; probe: number }
  | { type: 'retry'; part: DriverPart }
  /** Asks for one last subsample, after which the child exits. */
  | { type: 'finish' };
