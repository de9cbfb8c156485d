import { hostname } from 'node:os';
import { Guardian, type TreeEvent, type TreeHandle } from '../processes/guardian.js';
import type { SpawnSpec } from '../processes/messages.js';
import type { WorkersPlan } from '../protocol/plan.js';
import type { ResourceSampler } from '../telemetry/sampler/sampler.js';
import { GpuReservations } from './gpu-reservations.js';
import type { Host, Hosts } from './host.js';
import { freePort, isListening } from './ports.js';

/** This machine. A session on one machine uses it directly, and a node's agent serves it to the engine. */
export class LocalHost implements Host, Hosts {
  readonly address = hostname();
  readonly isLost = false;
  readonly isSilent = false;
  readonly reservations = new GpuReservations();
  readonly freePort = freePort;
  readonly isListening = isListening;

  constructor(
    readonly runtimeDir: string,
    readonly sampler: ResourceSampler,
    private guardian: Guardian | null = null,
  ) {}

  get(): Host {
    return this;
  }

  openGuardian({ command, grace_ms }: WorkersPlan): Guardian | null {
    if (command !== null) this.guardian ??= new Guardian(grace_ms);
    return this.guardian;
  }

  spawn(spec: SpawnSpec, onEvent: (event: TreeEvent) => void): TreeHandle {
    if (this.guardian === null) throw new Error('A host without a guardian starts no processes.');
    return this.guardian.spawn(spec, onEvent);
  }

  status(): undefined {
    return undefined;
  }

  describe(): undefined {
    return undefined;
  }

  listen(): void {
    // This machine cannot be lost while the engine runs on it.
  }

  async noticeAllocationEnd(): Promise<void> {
    // A session on one machine has no allocation.
  }

  async close(): Promise<void> {
    await Promise.all([this.guardian?.close(), this.sampler.close()]);
    this.reservations.close();
  }
}
