import { closeSync } from 'node:fs';
import { bindAbstractSocket } from '../processes/libc.js';
import type { GpuDevice } from '../telemetry/gpu/source.js';

/**
 * Keeps other benchtop sessions on this machine, of any user, off the GPUs that this one uses. A reservation is an
 * abstract Unix socket named after the GPU. Only one process can bind a name, and the kernel frees it when that dies.
 */
export class GpuReservations {
  private readonly held = new Map<number, number | null>();

  holds(gpu: number): boolean {
    return this.held.has(gpu);
  }

  /** Returns false if another session has the GPU. Where no socket can be made, every GPU counts as reserved for us. */
  take({ id, uuid }: Pick<GpuDevice, 'id' | 'uuid'>): boolean {
    if (this.held.has(id)) return true;
    const socket = bindAbstractSocket(`benchtop-gpu-${uuid ?? id}`);
    if (socket !== 'busy') this.held.set(id, socket === 'unsupported' ? null : socket);
    return socket !== 'busy';
  }

  /** Tells whether `take` would succeed now, and keeps nothing. */
  isAvailable(device: Pick<GpuDevice, 'id' | 'uuid'>): boolean {
    if (this.held.has(device.id)) return true;
    const available = this.take(device);
    this.release(device.id);
    return available;
  }

  keepOnly(isWanted: (gpu: number) => boolean): void {
    for (const gpu of this.held.keys()) if (!isWanted(gpu)) this.release(gpu);
  }

  close(): void {
    this.keepOnly(() => false);
  }

  private release(gpu: number): void {
    const fd = this.held.get(gpu) ?? null;
    if (fd !== null) closeSync(fd);
    this.held.delete(gpu);
  }
}
