import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { sessionTagOf } from '../../engine/processes/tags.js';
import type { GpuStatus, HostUse, ResourceReading } from '../../engine/protocol/gpus.js';
import { ResourceSampler } from '../../engine/telemetry/sampler/sampler.js';
import { inContainer } from '../../engine/util/system-files.js';
import { HISTORY_S } from '../top/gpus.js';
import type { LiveSession, MachineView } from '../top/view.js';
import { LiveSessions, liveSessions } from './live-sessions.js';

const TICK_MS = 1000;
/** There may be thousands of sessions, so the scan for new ones skips some ticks. */
const SCAN_TICKS = 3;
const CPU_WAIT_MS = 1500;
/** `top` has no workers, so its sampler attributes a tagged process to its session's tag. */
const BY_SESSION = { workerOf: (treeTag: number): string => String(sessionTagOf(treeTag)), withTrees: false };

/** Follows the machine and its sessions. It never waits for either, so neither can hold up the screen. */
export class MachineMonitor {
  private readonly sampler = new ResourceSampler({ ...BY_SESSION, subsamples: 4, subsampleIntervalMs: TICK_MS / 4 });
  private readonly sessions = new LiveSessions();
  private readonly history = new Map<number, (number | null)[]>();
  private sessionTags = new Set<number>();
  private timer: NodeJS.Timeout | undefined;
  private ticks = 0;

  start(onView: (view: MachineView) => void): void {
    const show = (): void => onView({ ...viewOf(this.sampler, this.sessions.latest), history: this.history });
    const tick = (): void => {
      const sessionTags = new Set(sessionTagsOf(this.sampler.gpus()).values());
      const hasNewcomer = [...sessionTags].some((tag) => !this.sessionTags.has(tag));
      this.sessionTags = sessionTags;
      if (this.ticks++ % SCAN_TICKS === 0 || hasNewcomer) this.sessions.scan();
      void this.sessions.refresh();
      for (const { gpu_id, util_percent } of this.sampler.gpus())
        this.history.set(gpu_id, [...(this.history.get(gpu_id) ?? []).slice(1 - HISTORY_S), util_percent]);
      show();
    };
    this.timer = setInterval(tick, TICK_MS);
    tick();
    void this.sampler.inventory().then(show);
  }

  close(): Promise<void> {
    clearInterval(this.timer);
    this.sessions.close();
    return this.sampler.close();
  }
}

/** Takes one reading, which is quick unless the driver or a GPU hangs. */
export async function readMachine(): Promise<MachineView> {
  const sampler = new ResourceSampler({ ...BY_SESSION, subsamples: 1, subsampleIntervalMs: 200 });
  try {
    const [sessions] = await Promise.all([liveSessions(), sampler.inventory()]);
    // The CPU's load is the difference between two readings.
    for (let waitedMs = 0; waitedMs < CPU_WAIT_MS && (sampler.latest()?.cpu_percent ?? null) === null; waitedMs += 50)
      await sleep(50);
    return viewOf(sampler, sessions);
  } finally {
    await sampler.close();
  }
}

function viewOf(sampler: ResourceSampler, sessions: LiveSession[]): MachineView {
  const reading = sampler.latest();
  return {
    host: hostname(),
    hostUse: reading && hostUseOf(reading),
    sampler: sampler.health(),
    gpus: sampler.gpus(),
    sessionTags: sessionTagsOf(sampler.gpus()),
    inContainer: inContainer(),
    history: null,
    sessions,
  };
}

function sessionTagsOf(gpus: GpuStatus[]): Map<number, number> {
  const processes = gpus.flatMap((gpu) => gpu.processes ?? []);
  return new Map(processes.flatMap(({ pid, worker }) => (worker === null ? [] : [[pid, Number(worker)]])));
}

function hostUseOf({ cpu_percent, memory_rss_mb, memory_percent, memory_total_mb }: ResourceReading): HostUse {
  return { cpu_percent, memory_rss_mb, memory_percent, memory_total_mb };
}
