import type { GpuId } from './gpu-id.js';

/* What the sampler reads. `null` is unknown, and `_mb` is MiB. */

export type ThrottleReason = 'power' | 'thermal' | 'hardware';

/** A process with a role is part of the machine, and does not make a GPU busy. */
export type ProcessRole = 'desktop' | 'mps_server';

/** The driver of an idle GPU holds less than this. */
export const IDLE_GPU_MB = 1024;
/** Any process that computes on a GPU holds at least this. */
export const TRIVIAL_PROCESS_MB = 64;

const DISPLAY_SERVERS = /^(\S*\/)?(X|Xorg|Xwayland|gnome-shell|kwin\w*|plasmashell)( |$)/;
const MPS_SERVER = /^(\S*\/)?nvidia-cuda-mps/;

/** The role that a process has by its command alone, whatever it holds. */
export function roleByName(command: string | null): ProcessRole | undefined {
  if (DISPLAY_SERVERS.test(command ?? '')) return 'desktop';
  return MPS_SERVER.test(command ?? '') ? 'mps_server' : undefined;
}

export interface GpuProcess {
  /** In a container this may be the host's number, so it is only ever shown. */
  pid: number;
  /** These two are `null` if the PID is not one of this machine's, as seen from here. */
  user: string | null;
  /** The program and its script, without other arguments, which may hold secrets. */
  command: string | null;
  memory_used_mb: number | null;
  /** The worker that it belongs to. Without a worker or a role, it is someone else's. */
  worker: string | null;
  role?: ProcessRole;
}

/** One GPU over one reading, its subsamples merged. */
export interface GpuSample {
  /** The index that nvidia-smi shows. */
  gpu_id: number;
  /** The GPU's node. It is there only in a session on several machines. */
  host?: string;
  name: string | null;
  simulated: boolean;
  /** The mean of the subsamples. */
  util_percent: number | null;
  /** The last subsample. */
  memory_used_mb: number | null;
  memory_total_mb: number | null;
  peak_util_percent: number | null;
  peak_memory_used_mb: number | null;
  /** The mean of the subsamples. */
  power_w: number | null;
  power_limit_w: number | null;
  /** Metered since the sampler opened. It never falls, and is `null` in a reading that follows unmetered time. */
  energy_j: number | null;
  temperature_c: number | null;
  sm_clock_mhz: number | null;
  memory_clock_mhz: number | null;
  /** Every reason seen in a subsample. An idle GPU is not throttled. */
  throttle_reasons: ThrottleReason[] | null;
  processes: GpuProcess[] | null;
  /** The GPU shares the host's memory, so its memory figures are the host's. */
  unified_memory?: true;
}

/** The use of several processes together. 100% is one core. */
export interface ProcessUse {
  cpu_percent: number | null;
  memory_rss_mb: number | null;
}

export interface WorkerUse extends ProcessUse {
  id: string;
  gpu_memory_mb: number | null;
}

/** The use of the whole machine. 100% is all of its cores, or all of its memory. */
export interface HostUse {
  cpu_percent: number | null;
  /** The memory in use, without caches. */
  memory_rss_mb: number | null;
  memory_percent: number | null;
  memory_total_mb: number | null;
}

export const UNKNOWN_HOST_USE: HostUse = {
  cpu_percent: null,
  memory_rss_mb: null,
  memory_percent: null,
  memory_total_mb: null,
};

export function hostUseOf({ cpu_percent, memory_rss_mb, memory_percent, memory_total_mb }: HostUse): HostUse {
  return { cpu_percent, memory_rss_mb, memory_percent, memory_total_mb };
}

/** A line of `resources.jsonl`. `timestamp` is the reading's end, in seconds since 1970 on the session's clock. */
export interface ResourceReading extends HostUse {
  timestamp: number;
  gpus: GpuSample[];
  workers: WorkerUse[];
  /** The process that opened the sampler. */
  engine: ProcessUse;
}

export type SamplerHealth =
  | { state: 'loading' }
  /** `unreadable` names any GPUs that are lost or quarantined. */
  | { state: 'ok'; unreadable?: GpuId[] }
  /** There is no GPU to read, for example because no driver is installed. */
  | { state: 'unavailable'; reason: string }
  /** Readings have stopped coming. */
  | { state: 'stale'; reason: string };

/** Whether the GPU gave nothing at the reading's end, as opposed to lacking a field. */
export function isUnreadable(gpu: GpuSample): boolean {
  return [gpu.memory_used_mb, gpu.processes, gpu.temperature_c, gpu.sm_clock_mhz].every((value) => value === null);
}

export function unreadableGpus(health: SamplerHealth): GpuId[] {
  return health.state === 'ok' ? (health.unreadable ?? []) : [];
}

/** A GPU now. Its peaks are those of the whole session. */
export type GpuStatus = GpuSample;

/** Keeps only a GPU's name, capacities, peaks and energy, for when its readings have stopped. */
export function withoutCurrentValues(gpu: GpuStatus): GpuStatus {
  const load = { util_percent: null, memory_used_mb: null, power_w: null, temperature_c: null };
  return { ...gpu, ...load, sm_clock_mhz: null, memory_clock_mhz: null, throttle_reasons: null, processes: null };
}

/** The GPUs that a worker was given and never used. `all` says that it was given no others. */
export interface UnusedGpus {
  worker: string;
  gpus: GpuId[];
  all: boolean;
}
