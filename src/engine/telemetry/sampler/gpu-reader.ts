import type { ProcessDetail } from '../../protocol/processes.js';
import { openAmd } from '../gpu/amd.js';
import { DetailMeter } from '../gpu/detail-meter.js';
import { openNvidia } from '../gpu/nvidia.js';
import { ProcessOwners } from '../gpu/process-owners.js';
import { SimulatedGpus } from '../gpu/simulated.js';
import { type GpuDevice, type GpuSource, type NoGpus, type ReadDepth, unknownDevice } from '../gpu/source.js';
import { writeLastCall } from './last-call.js';
import type { ChildMessage, ChildSettings, DriverPart } from './messages.js';

/** Reads every GPU that is not quarantined, and records each driver call before it is made. */
export class GpuReader {
  readonly quarantined: Set<DriverPart>;
  private readonly detailMeter = new DetailMeter();
  private opened: { source: GpuSource; owners: ProcessOwners } | null = null;

  constructor(
    private readonly settings: ChildSettings,
    private readonly send: (message: ChildMessage) => void,
  ) {
    this.quarantined = new Set(settings.quarantined);
  }

  get isOpen(): boolean {
    return this.opened !== null;
  }

  open(): GpuDevice[] | null {
    if (this.quarantined.has('driver')) return null;
    this.send({ type: 'waking', part: 'driver' });
    this.recordCall('driver');
    const source = openSource(this.settings);
    this.recordCall(null);
    if ('reason' in source) {
      this.send({ type: 'inventory', inventory: source });
      return null;
    }
    this.opened = { source, owners: new ProcessOwners(source.devicePrefix) };
    const devices = this.read('full', (part) => this.send({ type: 'waking', part })) ?? [];
    this.send({ type: 'inventory', inventory: { ...source.origin, devices } });
    return devices;
  }

  read(depth: ReadDepth, beforeDevice?: (id: number) => void): GpuDevice[] | null {
    if (this.opened === null) return null;
    const { source, owners } = this.opened;
    source.refresh?.();
    const devices = Array.from({ length: source.count }, (_, id) => {
      if (this.quarantined.has(id)) return unknownDevice(id);
      beforeDevice?.(id);
      this.recordCall(id);
      return source.read(id, depth);
    });
    this.recordCall(null);
    if (depth === 'load') return devices;
    owners.attribute(
      devices.flatMap(({ processes }) => processes ?? []),
      depth === 'full',
    );
    return devices;
  }

  /** Describes the processes of the last read, if the settings ask for that. */
  details(): ProcessDetail[] | undefined {
    return this.settings.withDetails ? this.detailMeter.read(this.opened?.owners.identified ?? []) : undefined;
  }

  private recordCall(part: DriverPart | null): void {
    if (this.settings.recordsLastCall) writeLastCall(part);
  }
}

function openSource({ simulated, onlyNvidia }: ChildSettings): GpuSource | NoGpus {
  if (simulated) return new SimulatedGpus(simulated.folder, simulated.gpus);
  const nvidia = openNvidia();
  if (!('reason' in nvidia)) return nvidia;
  // A broken NVIDIA driver is worth more to the user than the graphics built into an AMD processor.
  return (nvidia.absent && !onlyNvidia ? openAmd() : null) ?? { kind: 'unavailable', ...nvidia };
}
