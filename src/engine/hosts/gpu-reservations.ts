import { closeSync } from 'node:fs';
import { bindAbstractSocket } from '../processes/libc.js';
import type { GpuId } from '../protocol/gpu-id.js';
import type { GpuDevice } from '../telemetry/gpu/source.js';

type Device = Pick<GpuDevice, 'host' | 'id' | 'uuid'>;

/** The GPUs that a session has reserved against other benchtop sessions. */
export interface Reservations {
  holds(gpu: GpuId): boolean;
  /** Returns false if another session has the GPU, and on a node also until the node has agreed. */
  take(device: Device): boolean;
  /** Tells whether `take` would succeed, and keeps nothing. */
  isAvailable(device: Device): boolean;
  keepOnly(isWanted: (gpu: GpuId) => boolean): void;
  /** Resolves once every `take` so far has been answered. */
  settled(): Promise<void>;
}

/**
 * Keeps other benchtop sessions on this machine, of any user, off the GPUs that this one uses. A reservation is an
 * abstract Unix socket named after the GPU. Only one process can bind a name, and the kernel frees it when that dies.
 */
export class GpuReservations implements Reservations {
  private readonly held = new Map<GpuId, number | null>();

  holds(gpu: GpuId): boolean {
    return this.held.has(gpu);
  }

  /** Where no socket can be made, every GPU counts as reserved for us. */
  take({ id, uuid }: Device): boolean {
    if (this.held.has(id)) return true;
    const socket = bindAbstractSocket(`benchtop-gpu-${uuid ?? id}`);
    if (socket !== 'busy') this.held.set(id, socket === 'unsupported' ? null : socket);
    return socket !== 'busy';
  }

  isAvailable(device: Device): boolean {
    if (this.held.has(device.id)) return true;
    const available = this.take(device);
    this.release(device.id);
    return available;
  }

  keepOnly(isWanted: (gpu: GpuId) => boolean): void {
    for (const gpu of this.held.keys()) if (!isWanted(gpu)) this.release(gpu);
  }

  async settled(): Promise<void> {
    // The kernel answers at once.
  }

  close(): void {
    this.keepOnly(() => false);
  }

  private release(gpu: GpuId): void {
    const fd = this.held.get(gpu) ?? null;
    if (fd !== null) closeSync(fd);
    this.held.delete(gpu);
  }
}
