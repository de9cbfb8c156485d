import { gpuIdOn, gpuIndex } from '../../protocol/gpu-id.js';
import {
  type GpuSample,
  type GpuStatus,
  type ResourceReading,
  type SamplerHealth,
  unreadableGpus,
  withoutCurrentValues,
} from '../../protocol/gpus.js';
import type { ProcessDetail } from '../../protocol/processes.js';
import { carryPeaks } from '../../telemetry/gpu/merge.js';
import type { GpuInventory } from '../../telemetry/gpu/source.js';
import type { TreePeak } from '../../telemetry/sampler/readings.js';
import type { Sampler } from '../../telemetry/sampler/sampler.js';
import { TIMEOUTS } from '../../telemetry/sampler/timeouts.js';
import { TIMED_OUT, within } from '../../util/deadline.js';
import type { AgentConnection } from './agent-connection.js';
import type { NodeDevices, NodeReading } from './messages.js';

/** Mirrors the sampler of one node, with the node's name on its GPUs and its times on the session's clock. */
export class RemoteSampler implements Sampler {
  onOutage: (reason: string) => void = () => undefined;
  onPoll: () => void = () => undefined;
  onReading: (reading: ResourceReading, treePeaks: TreePeak[]) => void = () => undefined;
  readonly listing: GpuInventory;
  private readonly statuses = new Map<number, GpuStatus>();
  private state: SamplerHealth = { state: 'loading' };
  private reading: ResourceReading | null = null;
  private devices: NodeDevices = null;
  private described: ProcessDetail[] = [];

  constructor(
    private readonly host: string,
    private readonly agent: AgentConnection,
    listed: GpuInventory,
  ) {
    this.listing = listed.kind === 'unavailable' ? listed : { ...listed, devices: this.onHost(listed.devices) };
  }

  health(): SamplerHealth {
    if (this.isHeard || this.state.state === 'unavailable') return this.state;
    return { state: 'stale', reason: `${this.host} ${this.agent.wasLost ? 'is lost' : 'does not answer'}` };
  }

  gpus(): GpuStatus[] {
    const statuses = [...this.statuses.values()];
    return this.health().state === 'ok' ? statuses : statuses.map(withoutCurrentValues);
  }

  latest(): ResourceReading | null {
    return this.isHeard ? this.reading : null;
  }

  latestDevices(): NodeDevices {
    return this.health().state === 'ok' ? this.devices : null;
  }

  details(): ProcessDetail[] {
    return this.health().state === 'ok' ? this.described : [];
  }

  async probe(): Promise<GpuSample[] | null> {
    if (!this.isHeard) return null;
    const probed = await within(
      2 * TIMEOUTS.probeMs,
      this.agent.call('probeGpus', null).catch(() => null),
    );
    if (probed === null || probed === TIMED_OUT) return null;
    this.takeDevices(probed.devices);
    return this.onHost(probed.gpus);
  }

  setIdle(idle: boolean): void {
    this.agent.tell('setIdle', idle);
  }

  async inventory(): Promise<GpuInventory> {
    return this.listing;
  }

  async close(): Promise<void> {
    // The agent closes its sampler when it ends.
  }

  take({ reading, treePeaks, health, devices, details = [] }: NodeReading): void {
    this.described = details;
    const unreadable = unreadableGpus(health).map((id) => gpuIdOn(this.host, gpuIndex(id)));
    this.state = unreadable.length > 0 ? { state: 'ok', unreadable } : health;
    const timestamp = this.agent.clock.toSession(1000 * reading.timestamp) / 1000;
    this.reading = { ...reading, timestamp, gpus: this.onHost(reading.gpus) };
    for (const gpu of this.reading.gpus) this.statuses.set(gpu.gpu_id, carryPeaks(gpu, this.statuses.get(gpu.gpu_id)));
    this.onReading(this.reading, treePeaks);
    this.takeDevices(devices);
  }

  outage(reason: string, health: SamplerHealth): void {
    this.state = health;
    this.reading = null;
    this.onOutage(`on ${this.host}, ${reason}`);
  }

  private get isHeard(): boolean {
    return !this.agent.wasLost && !this.agent.isSilent;
  }

  private takeDevices(polled: NodeDevices): void {
    this.devices = polled && { devices: this.onHost(polled.devices), atMs: this.agent.clock.toSession(polled.atMs) };
    this.onPoll();
  }

  private onHost<Gpu>(gpus: Gpu[]): (Gpu & { host: string })[] {
    return gpus.map((gpu) => ({ ...gpu, host: this.host }));
  }
}
