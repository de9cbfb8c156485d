import type { Host } from '../../hosts/host.js';
import type { AgentApi, FromAgent, NodeFacts } from '../../hosts/remote/messages.js';
import { signalOwnProcess } from '../../processes/own-process.js';
import { isAlive } from '../../processes/proc.js';
import type { ResourceReading } from '../../protocol/gpus.js';
import { identityOf } from '../../protocol/session-folder.js';
import type { GpuDevice } from '../../telemetry/gpu/source.js';
import type { TreePeak } from '../../telemetry/sampler/readings.js';

/** Sends this node's readings, and answers the engine's calls about its GPUs. */
export class NodeGpus {
  readonly api: Pick<AgentApi, 'probeGpus' | 'setIdle' | 'reserve' | 'release' | 'signalProcess' | 'isAlive'> = {
    probeGpus: async () => {
      const gpus = await this.host.sampler.probe();
      return gpus && { gpus, devices: this.host.sampler.latestDevices() };
    },
    setIdle: (idle) => this.host.sampler.setIdle(idle),
    reserve: (gpu) => this.host.reservations.take(gpu),
    release: (gpu) => this.host.reservations.keepOnly((held) => held !== gpu),
    signalProcess: ({ target, action }) => signalOwnProcess(target, action),
    isAlive: (target) => isAlive(identityOf(target)),
  };

  constructor(
    private readonly host: Host,
    private readonly send: (message: FromAgent) => void,
  ) {
    host.sampler.onOutage = (reason) => send({ event: 'outage', reason, health: host.sampler.health() });
  }

  async list(): Promise<Pick<NodeFacts, 'inventory' | 'reservedByOthers'>> {
    const inventory = await this.host.sampler.inventory();
    return { inventory, reservedByOthers: this.reservedByOthers('devices' in inventory ? inventory.devices : []) };
  }

  sendReading(reading: ResourceReading, treePeaks: TreePeak[]): void {
    const { sampler } = this.host;
    const devices = sampler.latestDevices();
    const reservedByOthers = this.reservedByOthers(devices?.devices ?? []);
    const details = sampler.details();
    this.send({ event: 'reading', reading, treePeaks, health: sampler.health(), devices, reservedByOthers, details });
  }

  private reservedByOthers(devices: GpuDevice[]): number[] {
    return devices.filter((device) => !this.host.reservations.isAvailable(device)).map(({ id }) => id);
  }
}
