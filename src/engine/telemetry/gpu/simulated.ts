import { type ProcessLoad, readLoads } from '../../simulator/load-file.js';
import { type GpuDevice, type GpuSource, unknownDevice } from './source.js';

const MEMORY_TOTAL_MB = 81_920;
const POWER_W = { idle: 70, busy: 660, limit: 700 };
const TEMPERATURE_C = { idle: 32, busy: 74 };
const SM_CLOCK_MHZ = { idle: 345, busy: 1980 };
const MEMORY_CLOCK_MHZ = 2619;
const THERMAL_TIME_CONSTANT_MS = 8000;

export class SimulatedGpus implements GpuSource {
  readonly origin: GpuSource['origin'];
  readonly devicePrefix = null;
  private loads: ProcessLoad[] = [];
  private readonly heat = new Map<number, { temperatureC: number; atMs: number }>();

  constructor(
    private readonly folder: string,
    readonly count: number,
  ) {
    this.origin = { kind: 'simulated', folder };
  }

  refresh(): void {
    this.loads = readLoads(this.folder);
  }

  read(id: number): GpuDevice {
    const own = this.loads.filter(({ gpus }) => gpus.includes(id));
    const summedPercent = own.reduce((sum, load) => sum + load.utilPercent, 0);
    const utilPercent = Math.min(100, summedPercent);
    const memoryMb = own.reduce((sum, load) => sum + load.memoryMb, 0);
    return {
      ...unknownDevice(id),
      name: 'Simulated GPU',
      utilPercent,
      memoryUsedMb: Math.min(MEMORY_TOTAL_MB, memoryMb),
      memoryTotalMb: MEMORY_TOTAL_MB,
      powerW: between(POWER_W, utilPercent),
      throttleReasons: [],
      processes: own.map((load) => ({ pid: load.pid, memoryMb: load.memoryMb })),
      powerLimitW: POWER_W.limit,
      temperatureC: Math.round(this.warm(id, between(TEMPERATURE_C, utilPercent))),
      smClockMhz: own.length > 0 ? SM_CLOCK_MHZ.busy : SM_CLOCK_MHZ.idle,
      memoryClockMhz: MEMORY_CLOCK_MHZ,
    };
  }

  private warm(id: number, targetC: number): number {
    const atMs = performance.now();
    const before = this.heat.get(id) ?? { temperatureC: targetC, atMs };
    const temperatureC =
      targetC + (before.temperatureC - targetC) * Math.exp((before.atMs - atMs) / THERMAL_TIME_CONSTANT_MS);
    this.heat.set(id, { temperatureC, atMs });
    return temperatureC;
  }
}

function between({ idle, busy }: { idle: number; busy: number }, percent: number): number {
  return idle + ((busy - idle) * percent) / 100;
}
