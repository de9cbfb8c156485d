import type { Control } from '../protocol/control.js';
import type { EventSink, SessionReading } from '../protocol/events.js';
import { type GpuId, gpuIdOf } from '../protocol/gpu-id.js';
import { type GpuSample, hostUseOf } from '../protocol/gpus.js';
import type { Warning } from '../protocol/report.js';
import { NO_READINGS, pickWorker, type Snapshot, type WorkerReadings } from '../protocol/snapshot.js';
import { tenths } from '../util/nullable-math.js';
import { GpuMonitor } from './gpu-monitor.js';
import type { TreePeak } from './sampler/readings.js';
import type { Sampler } from './sampler/sampler.js';
import { type ReplicaPages, ServerMonitor } from './server-monitor.js';

/** Gathers a session's GPU, host and server readings. */
export class Telemetry {
  readonly gpus: GpuMonitor;
  readonly servers: ServerMonitor;
  private readonly firstEnergyJ = new Map<GpuId, number>();
  private closed = false;

  constructor(
    private readonly sampler: Sampler,
    private readonly events: EventSink,
    given: GpuId[][],
    warn: (warning: Warning) => void,
    replicas: readonly ReplicaPages[] = [],
  ) {
    this.gpus = new GpuMonitor({ given, events, warn, probe: () => sampler.probe() });
    this.servers = new ServerMonitor(events, replicas);
    sampler.onOutage = (reason) => this.gpus.outage(reason);
  }

  record(reading: Omit<SessionReading, 'servers'>, treePeaks: TreePeak[]): void {
    const gpus = reading.gpus.map((gpu) => this.fromZero(gpu));
    this.events.observe({ type: 'reading', reading: { ...reading, gpus, servers: this.servers.fresh() } });
    this.gpus.take(reading, treePeaks, this.sampler.health());
  }

  view(): Pick<Snapshot, 'gpus' | 'sampler' | 'host_use' | 'iteration_address'> {
    const latest = this.sampler.latest();
    return {
      gpus: this.sampler.gpus(),
      sampler: this.sampler.health(),
      host_use: latest && hostUseOf(latest),
      iteration_address: this.servers.iterationAddress(null),
    };
  }

  /** Returns a function that gives each worker's readings as they are now. */
  workerReadings(): (worker: { id: string; isDown: boolean }) => WorkerReadings {
    const uses = new Map(this.sampler.latest()?.workers.map(({ id, ...use }) => [id, use]));
    return ({ id, isDown }) =>
      isDown ? NO_READINGS : { ...NO_READINGS, ...uses.get(id), server: this.servers.loadOf(id) };
  }

  /** Applies a control. If it frees GPUs, the reply also says whether their memory came back. */
  async withGpuRelease(
    control: Control,
    workers: readonly { id: string; hasProcess: boolean }[],
    apply: () => Promise<string>,
  ): Promise<string> {
    const name = control.verb === 'kill' || control.verb === 'stop' ? control.worker : undefined;
    const worker = name === undefined ? null : pickWorker(workers, name);
    if (worker === null || !worker.hasProcess) return apply();
    const before = this.sampler.gpus();
    const [done, release] = [await apply(), await this.gpus.release(worker.id, before)];
    // If that was the session's last job, the sampler has gone.
    return release === null || this.closed ? done : `${done} ${release}`;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([this.sampler.close(), this.servers.close()]);
  }

  /** The sampler starts before the run. Each run's stored energy starts at 0, which is how a report separates runs. */
  private fromZero(gpu: GpuSample): GpuSample {
    if (gpu.energy_j === null) return gpu;
    const firstJ = this.firstEnergyJ.get(gpuIdOf(gpu)) ?? gpu.energy_j;
    this.firstEnergyJ.set(gpuIdOf(gpu), firstJ);
    return { ...gpu, energy_j: tenths(gpu.energy_j - firstJ) };
  }
}
