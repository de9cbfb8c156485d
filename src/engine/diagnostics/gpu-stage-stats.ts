import { Gauge } from '../metrics/gauge.js';
import {
  type GpuProcess,
  type GpuSample,
  roleByName,
  type ThrottleReason,
  TRIVIAL_PROCESS_MB,
} from '../protocol/gpus.js';

/** A busy card at its power cap gives up some of its boost by design. */
const CLOCK_FALLEN = 0.75;
const WORKING_PERCENT = 20;
const NEAR_POWER_LIMIT = 0.9;
const STRANGERS_KEPT = 20;

/** The readings of one GPU during the measured time of one stage. */
export class GpuStageStats {
  readings = 0;
  nearPowerLimit = 0;
  /** The gauges cover the throttled readings. */
  readonly throttled = { readings: 0, reasons: new Set<ThrottleReason>(), clock: new Gauge(), heat: new Gauge() };
  /** Readings that listed someone else's process, and some of those processes by their PID. */
  readonly shared = { readings: 0, strangers: new Map<number, GpuProcess>() };

  /** `topClockMhz` is the card's highest so far. */
  add(gpu: GpuSample, topClockMhz: number): void {
    this.readings++;
    if (gpu.power_limit_w && (gpu.power_w ?? 0) >= NEAR_POWER_LIMIT * gpu.power_limit_w) this.nearPowerLimit++;
    this.addThrottling(gpu, topClockMhz);
    const strangers = (gpu.processes ?? []).filter(isStranger);
    if (strangers.length > 0) this.shared.readings++;
    for (const each of strangers)
      if (this.shared.strangers.size < STRANGERS_KEPT) this.shared.strangers.set(each.pid, each);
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

/** Without a user, a process may be a worker's under another PID. Older records have no roles, only the commands. */
function isStranger({ worker, user, command, role, memory_used_mb: usedMb }: GpuProcess): boolean {
  if (worker !== null || user === null || (role ?? roleByName(command)) !== undefined) return false;
  return (usedMb ?? TRIVIAL_PROCESS_MB) >= TRIVIAL_PROCESS_MB;
}
