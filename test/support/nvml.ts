import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const SOURCE = fileURLToPath(new URL('nvml-stand-in.c', import.meta.url));

const THROTTLE_BITS = { idle: 0x1, power: 0x4, hardware: 0x8, thermal: 0x20, hardwareThermal: 0x40, powerBrake: 0x80 };

export interface StandInProcess {
  pid: number;
  /** 100 if left out, and `null` is unknown. A list moves on with the card's reads. */
  memoryMb?: number | number[] | null;
  /** Which of the driver's lists it is in. The default is compute. */
  kind?: 'compute' | 'graphics' | 'both' | 'mps';
}

/** A field that is `null` is unsupported. A list gives one value to each read, and its last from then on. */
export interface StandInGpu {
  name?: string | null;
  uuid?: string | null;
  util?: number | number[] | null;
  usedMb?: number | number[] | null;
  totalMb?: number;
  /** Each of them holds 100 MiB. */
  pids?: number[] | null;
  /** Listed after `pids`. */
  processes?: StandInProcess[] | null;
  powerW?: number | number[] | null;
  powerLimitW?: number | null;
  /** The driver's counter. Left out, the card has none. */
  energyJ?: number | number[] | null;
  throttle?: (keyof typeof THROTTLE_BITS)[] | null;
  temperatureC?: number | null;
  smClockMhz?: number | null;
  memoryClockMhz?: number | null;
  lost?: true;
  /** Any call about this card hangs or crashes. */
  fault?: 'hang' | 'crash';
  /** The driver hangs once a process has read this card's memory so many times. */
  hangAfterReads?: number;
}

export interface StandInScript {
  gpus?: StandInGpu[];
  /** What `nvmlInit_v2` returns: 9 is "no driver". */
  initStatus?: number;
  fault?: 'hang' | 'crash';
}

/** A compiled stand-in for NVIDIA's library. A process started with `env` reads the scripted GPUs. */
export class NvmlStandIn {
  private readonly folder = mkdtempSync(join(tmpdir(), 'benchtop-nvml-'));
  private readonly scriptPath = join(this.folder, 'script');
  private readonly eventsPath = join(this.folder, 'events');
  readonly env: Record<string, string> = {
    LD_LIBRARY_PATH: this.folder,
    NVML_STAND_IN_SCRIPT: this.scriptPath,
    NVML_STAND_IN_EVENTS: this.eventsPath,
    // So that neither the machine's own AMD cards nor a container around the tests show.
    BENCHTOP_TEST_ROOT: this.folder,
  };

  /** Driver 470 lacks the newer calls, and 535 has wider process records. */
  constructor(driver: 470 | 535 | 570 = 570) {
    execFileSync('cc', [
      '-shared',
      '-fPIC',
      `-DDRIVER_${driver}`,
      '-o',
      join(this.folder, 'libnvidia-ml.so.1'),
      SOURCE,
    ]);
    mkdirSync(join(this.folder, 'proc/self/ns'), { recursive: true });
    mkdirSync(join(this.folder, 'dev'));
    this.setContainer(false);
    this.script({ gpus: [{}] });
    this.forgetEvents();
  }

  /** Takes effect at the library's next call, also in a process that already runs. */
  script({ gpus = [], ...driver }: StandInScript): void {
    const cards = gpus.map((gpu, id) => cardLines({ uuid: this.uuidOf(id), ...gpu }, id));
    writeFileSync(`${this.scriptPath}.new`, lines('', { count: gpus.length, ...driver }) + cards.join(''));
    renameSync(`${this.scriptPath}.new`, this.scriptPath);
  }

  /** Reservations go by UUID across the whole machine, so each stand-in has its own. */
  uuidOf(id: number): string {
    return `GPU-${id}a5e-${basename(this.folder)}`;
  }

  /** Whether samplers started from now on find themselves in a container. */
  setContainer(inside: boolean): void {
    const link = join(this.folder, 'proc/self/ns/pid');
    rmSync(link, { force: true });
    symlinkSync(inside ? 'pid:[4026532999]' : 'pid:[4026531836]', link);
  }

  /** In a container, a process shows that it uses a GPU by holding this file open. */
  get deviceFile(): string {
    return join(this.folder, 'dev/nvidia0');
  }

  /** The processes that have started the library, hung in it or crashed in it, oldest first. */
  pids(event: 'init' | 'hang' | 'crash'): number[] {
    const matches = readFileSync(this.eventsPath, 'utf8').matchAll(new RegExp(`^${event} (\\d+)$`, 'gm'));
    return [...matches].map((match) => Number(match[1]));
  }

  forgetEvents(): void {
    writeFileSync(this.eventsPath, '');
  }

  remove(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

function cardLines({ pids = [], processes = [], throttle = ['idle'], ...gpu }: StandInGpu, id: number): string {
  const idle = { name: 'Stand-in GPU', util: 0, usedMb: 0, totalMb: 81_559 };
  const sensors = { powerW: 70, powerLimitW: 700, temperatureC: 35, smClockMhz: 1980, memoryClockMhz: 2619 };
  const listed: StandInProcess[] | null = pids && processes && [...pids.map((pid) => ({ pid })), ...processes];
  const ofKinds = (...kinds: string[]) =>
    listed?.flatMap(({ kind = 'compute' }, index) => (kinds.includes(kind) ? index : []));
  const records = (listed ?? []).map(({ pid, memoryMb = 100 }, index) => lines(`${id}.${index}.`, { pid, memoryMb }));
  const bits = throttle?.reduce((sum, reason) => sum | THROTTLE_BITS[reason], 0);
  const lists = { compute: ofKinds('compute', 'both'), graphics: ofKinds('graphics', 'both'), mps: ofKinds('mps') };
  return lines(`${id}.`, { ...idle, ...sensors, ...gpu, throttle: bits, ...lists }) + records.join('');
}

function lines(prefix: string, fields: object): string {
  return Object.entries(fields)
    .filter(([, value]) => value !== null && value !== undefined)
    .map(([key, value]) => `${prefix}${key} ${[value].flat().join(' ')}\n`)
    .join('');
}
