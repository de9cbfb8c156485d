import { type GpuId, gpuIdOn, gpuIndex } from '../../protocol/gpu-id.js';
import type { GpuDevice } from '../../telemetry/gpu/source.js';
import type { Reservations } from '../gpu-reservations.js';
import type { AgentConnection } from './agent-connection.js';

/** Mirrors the reservations that a node's agent holds. A GPU counts as taken only once the agent has said so. */
export class RemoteReservations implements Reservations {
  /** The GPUs that other sessions had at the node's last reading. */
  reservedByOthers: number[] = [];
  private readonly held = new Set<number>();
  private readonly asked = new Map<number, Promise<void>>();

  /** `onAnswer` is the time to try a `take` again. */
  constructor(
    private readonly host: string,
    private readonly agent: AgentConnection,
    private readonly onAnswer: () => void,
  ) {}

  holds(gpu: GpuId): boolean {
    return this.held.has(gpuIndex(gpu));
  }

  take({ id, uuid }: Pick<GpuDevice, 'id' | 'uuid'>): boolean {
    if (this.held.has(id)) return true;
    if (!this.asked.has(id) && this.isAvailable({ id })) this.asked.set(id, this.ask({ id, uuid }));
    return false;
  }

  isAvailable({ id }: Pick<GpuDevice, 'id'>): boolean {
    return this.held.has(id) || !this.reservedByOthers.includes(id);
  }

  keepOnly(isWanted: (gpu: GpuId) => boolean): void {
    // A job that needs several GPUs would otherwise lose the first while it waits for the next.
    if (this.asked.size > 0) return;
    for (const index of this.held) {
      if (isWanted(gpuIdOn(this.host, index))) continue;
      this.held.delete(index);
      this.agent.tell('release', index);
    }
  }

  async settled(): Promise<void> {
    await Promise.all(this.asked.values());
  }

  private async ask(gpu: Pick<GpuDevice, 'id' | 'uuid'>): Promise<void> {
    if (await this.agent.call('reserve', gpu).catch(() => false)) this.held.add(gpu.id);
    else this.reservedByOthers.push(gpu.id);
    this.asked.delete(gpu.id);
    this.onAnswer();
  }
}
