import { Gauge } from '../metrics/gauge.js';
import {
  type GpuProcess,
  type GpuSample,
  roleByName,
  type ThrottleReason,
  TRIVIAL_PROCESS_MB,
} from '../protocol/gpus.js';

/** A busy GPU at its power cap gives up some boost by design, so only a clock below this share counts. */
const CLOCK_FALLEN = 0.75;
const WORKING_PERCENT = 20;
const NEAR_POWER_LIMIT = 0.9;
const FOREIGN_KEPT = 20;

export class GpuStageStats {
  readings = 0;
  nearPowerLimit = 0;
  readonly throttled = { readings: 0, reasons: new Set<ThrottleReason>(), clock: new Gauge(), heat: new Gauge() };
  /** Counts the readings that listed someone else's process, and keeps some of those processes by PID. */
  readonly shared = { readings: 0, foreign: new Map<number, GpuProcess>() };

  add(gpu: GpuSample, topClockMhz: number): void {
    this.readings++;
    if (gpu.power_limit_w && (gpu.power_w ?? 0) >= NEAR_POWER_LIMIT * gpu.power_limit_w) this.nearPowerLimit++;
    this.addThrottling(gpu, topClockMhz);
    const foreign = (gpu.processes ?? []).filter(isForeign);
    if (foreign.length > 0) this.shared.readings++;
    for (const each of foreign) if (this.shared.foreign.size < FOREIGN_KEPT) this.shared.foreign.set(each.pid, each);
  }

  private addThrottling(gpu: GpuSample, topClockMhz: number): void {
    const fallen = gpu.sm_clock_mhz !== null && gpu.sm_clock_mhz < CLOCK_FALLEN * topClockMhz;
    const reasons = (gpu.throttle_reasons ?? []).filter((reason) => reason !== 'power' || fallen);
    if (reasons.length === 0 || (gpu.util_percent ?? WORKING_PERCENT) < WORKING_PERCENT) return;
    const { throttled } = this;
    throttled.readings++;
    for (const reason of reasons) throttled.reasons.add(reason);
    throttled.clock.add(gpu.sm_clock_mhz);
    throttled.heat.add(gpu.temperature_c);
  }
}

/** A process without a user may be a worker's under another PID. Older sessions store commands but no roles. */
function isForeign({ worker, user, command, role, memory_used_mb: usedMb }: GpuProcess): boolean {
  if (worker !== null || user === null || (role ?? roleByName(command)) !== undefined) return false;
  return (usedMb ?? TRIVIAL_PROCESS_MB) >= TRIVIAL_PROCESS_MB;
}
