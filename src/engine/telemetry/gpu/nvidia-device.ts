import { freemem, totalmem } from 'node:os';
import type { ThrottleReason } from '../../protocol/gpus.js';
import { divided, mebibytes, totalOf } from '../../util/nullable-math.js';
import { oneLine } from '../../util/text.js';
import { type Argument, type Nvml, type NvmlFunction, STATUS } from './nvml.js';
import { type DeviceProcess, type GpuDevice, type ReadDepth, unknownDevice } from './source.js';

const TEXT_BYTES = 96;
const MEMORY_V2_VERSION = 0x02000028;
const UNKNOWN_BYTES = 0xffff_ffff_ffff_ffffn;
const DEVICE_NOT_OPEN = -1;
const TEMPERATURE_GPU = 0;
const CLOCK = { sm: 1, memory: 2 };
const WIDEST_RECORD_BYTES = 32;
/** These GPUs share the host's memory, and the driver does not report it. */
const UNIFIED_MEMORY_NAMES = /\bGB10\b/;

/** The other bits, such as idle or a clock that the user set, do not mean throttling. */
const THROTTLE_BITS: [ThrottleReason, bigint][] = [
  ['power', 0x4n],
  ['thermal', 0x20n | 0x40n],
  ['hardware', 0x8n | 0x80n],
];

/** Queries each field of one GPU separately. A field is `null` if the driver refuses it. */
export class NvidiaDevice {
  private handle: bigint | null = null;
  private name: string | null = null;
  private uuid: string | null = null;
  private readonly recordBytes: number;
  /** Every result is written to this buffer, since allocating would cost more than the call. */
  private readonly answer = Buffer.alloc(40);
  private records = Buffer.alloc(16 * WIDEST_RECORD_BYTES);

  constructor(
    private readonly nvml: Nvml,
    private readonly id: number,
  ) {
    // Drivers 535.43 to 535.85 have a wider record under the same function names.
    const wide =
      nvml.exports('nvmlDeviceGetConfComputeMemSizeInfo') && !nvml.exports('nvmlDeviceGetRunningProcessDetailList');
    this.recordBytes = wide ? WIDEST_RECORD_BYTES : 24;
  }

  read(depth: ReadDepth): GpuDevice {
    this.handle ??= this.open();
    const device = unknownDevice(this.id);
    const util = this.uint32('nvmlDeviceGetUtilizationRates');
    device.utilPercent = util !== null && util <= 100 ? util : null;
    device.powerW = divided(this.uint32('nvmlDeviceGetPowerUsage'), 1000);
    device.throttleReasons = this.throttleReasons();
    if (depth !== 'load') device.processes = this.processes();
    if (depth === 'full') {
      this.name ??= this.text('nvmlDeviceGetName');
      this.uuid ??= this.text('nvmlDeviceGetUUID');
      const energyMj = this.uint64('nvmlDeviceGetTotalEnergyConsumption');
      device.energyCounterJ = energyMj === null ? null : Number(energyMj) / 1000;
      device.powerLimitW = divided(this.uint32('nvmlDeviceGetEnforcedPowerLimit'), 1000);
      device.temperatureC = this.uint32('nvmlDeviceGetTemperature', TEMPERATURE_GPU);
      device.smClockMhz = this.uint32('nvmlDeviceGetClockInfo', CLOCK.sm);
      device.memoryClockMhz = this.uint32('nvmlDeviceGetClockInfo', CLOCK.memory);
    }
    return Object.assign(device, this.memory(), { name: this.name, uuid: this.uuid });
  }

  private open(): bigint | null {
    const opened = this.nvml.succeeds('nvmlDeviceGetHandleByIndex_v2', this.id, this.answer);
    return opened ? this.answer.readBigUInt64LE() : null;
  }

  private ask(name: NvmlFunction, ...args: Argument[]): number {
    return this.handle === null ? DEVICE_NOT_OPEN : this.nvml.call(name, this.handle, ...args);
  }

  private uint32(name: NvmlFunction, ...args: number[]): number | null {
    return this.ask(name, ...args, this.answer) === STATUS.ok ? this.answer.readUInt32LE() : null;
  }

  private uint64(name: NvmlFunction): bigint | null {
    return this.ask(name, this.answer) === STATUS.ok ? this.answer.readBigUInt64LE() : null;
  }

  private text(name: NvmlFunction): string | null {
    const text = Buffer.alloc(TEXT_BYTES + 1);
    if (this.ask(name, text, TEXT_BYTES) !== STATUS.ok) return null;
    return oneLine(text.toString('utf8', 0, text.indexOf(0))) || null;
  }

  private throttleReasons(): ThrottleReason[] | null {
    const bits =
      this.uint64('nvmlDeviceGetCurrentClocksEventReasons') ?? this.uint64('nvmlDeviceGetCurrentClocksThrottleReasons');
    return bits === null ? null : THROTTLE_BITS.filter(([, mask]) => (bits & mask) !== 0n).map(([reason]) => reason);
  }

  private memory(): Pick<GpuDevice, 'memoryUsedMb' | 'memoryTotalMb' | 'unifiedMemory'> {
    const info = this.answer;
    info.writeUInt32LE(MEMORY_V2_VERSION);
    if (this.ask('nvmlDeviceGetMemoryInfo_v2', info) === STATUS.ok) {
      return { memoryUsedMb: mebibytesAt(info, 32), memoryTotalMb: mebibytesAt(info, 8) };
    }
    // Old drivers have only this call, whose `used` includes what the driver reserves.
    const status = this.ask('nvmlDeviceGetMemoryInfo', info);
    if (status === STATUS.ok) return { memoryUsedMb: mebibytesAt(info, 16), memoryTotalMb: mebibytesAt(info, 0) };
    if (status === STATUS.notSupported && UNIFIED_MEMORY_NAMES.test(this.name ?? '')) {
      // `freemem` is MemAvailable, so caches do not count as used.
      return {
        memoryUsedMb: mebibytes(totalmem() - freemem()),
        memoryTotalMb: mebibytes(totalmem()),
        unifiedMemory: true,
      };
    }
    return { memoryUsedMb: null, memoryTotalMb: null };
  }

  private processes(): DeviceProcess[] | null {
    const ofKind = (kind: 'Compute' | 'MPSCompute' | 'Graphics'): Map<number, number | null> | null =>
      this.list(`nvmlDeviceGet${kind}RunningProcesses_v3`) ?? this.list(`nvmlDeviceGet${kind}RunningProcesses_v2`);
    const direct = ofKind('Compute');
    if (direct === null) return null;
    // Under MPS the compute list has the server, and its clients have a list of their own.
    const computing = new Map([...direct, ...(ofKind('MPSCompute') ?? [])]);
    const drawing = ofKind('Graphics') ?? new Map<number, number | null>();
    // A process that does both is in both lists, with the same memory.
    return [...new Map([...computing, ...[...drawing].filter(([pid]) => !computing.has(pid))])].map(
      ([pid, memoryMb]): DeviceProcess => {
        if (!drawing.has(pid)) return { pid, memoryMb };
        return computing.has(pid) ? { pid, memoryMb, alsoGraphics: true } : { pid, memoryMb, graphics: true };
      },
    );
  }

  /** Returns each PID's memory. Under MIG, a process is listed once per slice. */
  private list(name: NvmlFunction): Map<number, number | null> | null {
    const count = this.answer;
    // A call with too little room returns the count needed, which can grow again before the next.
    for (let attempt = 0; attempt < 3; attempt++) {
      // The room assumes the widest record, in case the driver's layout was misjudged.
      const room = this.records.length / WIDEST_RECORD_BYTES;
      count.writeUInt32LE(room);
      const status = this.ask(name, count, this.records);
      if (status === STATUS.insufficientSize) {
        this.records = Buffer.alloc((count.readUInt32LE() + 16) * WIDEST_RECORD_BYTES);
        continue;
      }
      if (status !== STATUS.ok) return null;
      const memory = new Map<number, number | null>();
      for (let index = 0; index < Math.min(room, count.readUInt32LE()); index++) {
        const pid = this.records.readUInt32LE(index * this.recordBytes);
        const memoryMb = mebibytesAt(this.records, index * this.recordBytes + 8);
        memory.set(pid, memory.has(pid) ? totalOf([memory.get(pid) ?? null, memoryMb]) : memoryMb);
      }
      return memory;
    }
    return null;
  }
}

function mebibytesAt(buffer: Buffer, offset: number): number | null {
  const bytes = buffer.readBigUInt64LE(offset);
  return bytes === UNKNOWN_BYTES ? null : mebibytes(Number(bytes));
}
