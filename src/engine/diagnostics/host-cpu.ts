import { Gauge } from '../metrics/gauge.js';
import type { ResourceReading } from '../protocol/gpus.js';
import { formatPercent } from '../util/format.js';
import { MIN_POLLS, MOSTLY } from './verdict-rules.js';

const SATURATED_PERCENT = 90;

/** Follows the CPU of benchtop's own host during one stage. */
export class HostCpu {
  private readings = 0;
  private saturated = 0;
  private readonly busyPercent = new Gauge();
  private readonly workerCores = new Gauge();

  /** For the host, 100% is all of its cores, and for a worker it is one core. Stored readings may lack either. */
  add({ cpu_percent: percent = null, workers = [] }: Partial<ResourceReading>): void {
    if (percent === null) return;
    this.readings++;
    if (percent >= SATURATED_PERCENT) this.saturated++;
    this.busyPercent.add(percent);
    const used = workers.flatMap(({ cpu_percent }) => cpu_percent ?? []);
    if (used.length > 0) this.workerCores.add(used.reduce((sum, each) => sum + each) / 100);
  }

  /** Returns the evidence and the advice, starting in lower case, or `null` unless the CPU was saturated. */
  describeSaturation(): string | null {
    if (this.readings < MIN_POLLS || this.saturated < MOSTLY * this.readings) return null;
    const busy = `this host's CPU was saturated: it was ${formatPercent(this.busyPercent.mean)} busy`;
    const cores = this.workerCores.mean;
    // A server that benchtop did not start may be on any host.
    if (cores === null)
      return `${busy}, which slows benchtop and any server on this host. Stop other work here, or run benchtop on another host.`;
    return `${busy}, and the workers used ${cores.toFixed(1)} cores. Stop other work here, or use a host with more cores.`;
  }
}
