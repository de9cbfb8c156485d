import { isHeld, type SessionReading } from '../protocol/events.js';
import { compareGpuIds, type GpuId, gpuIdOf } from '../protocol/gpu-id.js';
import { type GpuSample, isUnreadable, type ResourceReading } from '../protocol/gpus.js';
import type { GpuFigures, Report } from '../protocol/report.js';
import { Gauge } from './gauge.js';
import type { TimeSpan } from './timeline.js';

/** Energy is known only if the readings cover this much of the measured time. */
const LEAST_COVERAGE = 0.9;

/** Adds up the readings of the GPUs. Means and energy cover the measured time; peaks cover every reading given. */
export class GpuStats {
  private readonly devices = new Map<GpuId, DeviceStats>();

  /** `given` lists the GPUs of each worker, in each run of the session. */
  constructor(
    private readonly measuredMs: (span: TimeSpan) => number,
    private readonly given: GpuId[][][],
  ) {}

  add(reading: Omit<SessionReading, 'servers'>): void {
    for (const gpu of reading.gpus)
      this.deviceOf(gpu).add(gpu, reading.timestamp * 1000, isHeld(reading, gpuIdOf(gpu)));
  }

  /** Takes the time and the energy counters from the last reading before a stage. */
  startAfter({ timestamp, gpus }: ResourceReading): void {
    for (const gpu of gpus) this.deviceOf(gpu).moveTo(gpu, timestamp * 1000, true);
  }

  figures(durationMs: number): GpuFigures[] {
    return [...this.devices]
      .sort(([a], [b]) => compareGpuIds(a, b))
      .map(([id, device]) => {
        const given = this.given.flatMap((run) => run.flatMap((gpus, index) => (gpus.includes(id) ? `w${index}` : [])));
        return device.figures(given, durationMs);
      });
  }

  private deviceOf(gpu: GpuSample): DeviceStats {
    const device = this.devices.get(gpuIdOf(gpu)) ?? new DeviceStats(gpu, this.measuredMs);
    this.devices.set(gpuIdOf(gpu), device);
    return device;
  }
}

/** GPUs that no worker had are left out, and a total with an unknown part is unknown. */
export function energyFigures(gpus: GpuFigures[], outputTokens: number | null): Report['energy'] {
  const parts = gpus.filter(({ workers }) => workers.length > 0).map(({ energy_j }) => energy_j);
  const known = parts.length > 0 && parts.every((part) => part !== null);
  const joules = known ? parts.reduce((sum, part) => sum + part, 0) : null;
  return { joules, output_tokens_per_j: joules && outputTokens !== null ? outputTokens / joules : null };
}

class DeviceStats {
  private readonly util = new Gauge();
  private readonly peakUtil = new Gauge();
  private readonly memory = new Gauge();
  private readonly power = new Gauge();
  private readonly temperature = new Gauge();
  private readonly workers = new Set<string>();
  private lastMs: number | null = null;
  private meter: { atMs: number; joules: number; unread: boolean } | null = null;
  private joules = 0;
  private meteredMs = 0;

  constructor(
    private device: Pick<GpuSample, 'gpu_id' | 'host' | 'name' | 'simulated' | 'memory_total_mb'>,
    private readonly measuredMs: (span: TimeSpan) => number,
  ) {}

  /** A reading stands for the time since the one before. */
  add(gpu: GpuSample, atMs: number, held: boolean): void {
    const weight = this.measuredMs({ fromMs: this.lastMs ?? atMs, toMs: atMs });
    this.moveTo(gpu, atMs, held);
    this.device = {
      gpu_id: gpu.gpu_id,
      ...(gpu.host !== undefined && { host: gpu.host }),
      name: gpu.name ?? this.device.name,
      simulated: gpu.simulated,
      memory_total_mb: gpu.memory_total_mb ?? this.device.memory_total_mb,
    };
    this.util.add(gpu.util_percent, weight);
    this.power.add(gpu.power_w, weight);
    this.peakUtil.add(gpu.peak_util_percent);
    this.memory.add(gpu.peak_memory_used_mb);
    this.temperature.add(gpu.temperature_c);
    for (const { worker } of gpu.processes ?? []) if (worker !== null) this.workers.add(worker);
  }

  moveTo(gpu: GpuSample, atMs: number, held: boolean): void {
    this.lastMs = atMs;
    if (gpu.energy_j !== null) this.readMeter(gpu.energy_j, atMs, held);
    // An energy counter runs on while its GPU cannot be read. Any other `null` is a break in the metering.
    else this.meter = this.meter && isUnreadable(gpu) ? { ...this.meter, unread: true } : null;
  }

  figures(given: string[], durationMs: number): GpuFigures {
    const metered = durationMs > 0 && this.meteredMs >= LEAST_COVERAGE * durationMs;
    return {
      ...this.device,
      mean_util_percent: this.util.mean,
      peak_util_percent: this.peakUtil.peak,
      peak_memory_used_mb: this.memory.peak,
      energy_j: metered ? (this.joules * durationMs) / this.meteredMs : null,
      mean_power_w: this.power.mean,
      peak_temperature_c: this.temperature.peak,
      workers: [...new Set([...given, ...this.workers])],
    };
  }

  /** Energy counts only while the session holds the GPU. */
  private readMeter(joules: number, atMs: number, held: boolean): void {
    const before = this.meter;
    this.meter = { atMs, joules, unread: false };
    // The meter starts again from 0 when a session is continued.
    if (before === null || joules === 0 || joules < before.joules || atMs <= before.atMs) return;
    const measuredMs = this.measuredMs({ fromMs: before.atMs, toMs: atMs });
    // Over a long time without readings, the load may have been quite different in the part that is not measured.
    if (before.unread && measuredMs < LEAST_COVERAGE * (atMs - before.atMs)) return;
    if (held) this.joules += ((joules - before.joules) * measuredMs) / (atMs - before.atMs);
    this.meteredMs += measuredMs;
  }
}
