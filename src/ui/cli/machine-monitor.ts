import { hostname } from 'node:os';
import { sessionTagOf } from '../../engine/processes/tags.js';
import type { GpuId } from '../../engine/protocol/gpu-id.js';
import { type GpuStatus, hostUseOf } from '../../engine/protocol/gpus.js';
import { ResourceSampler } from '../../engine/telemetry/sampler/sampler.js';
import { monotonicMs } from '../../engine/util/clock.js';
import { holdsWithin } from '../../engine/util/deadline.js';
import { inContainer } from '../../engine/util/system-files.js';
import type { GpuHistory, LiveSession, MachineView } from '../state/machine.js';
import { extendHistory } from './gpu-history.js';
import { LiveSessions, liveSessions } from './live-sessions.js';

export const TICK_MS = 1000;
const SUBSAMPLES = 2;
/** Each reading starts a tick. If a reading is this late, a timer starts the tick instead. */
const LATE_MS = 400;
/** There may be thousands of sessions, so the scan for new ones skips some ticks. */
export const SCAN_TICKS = 3;
export const CPU_WAIT_MS = 1500;
/** `top` has no workers, so its sampler attributes a tagged process to its session's tag. */
const BY_SESSION = { workerOf: (treeTag: number): string => String(sessionTagOf(treeTag)) };
const FOR_TOP = { withTrees: false, withDetails: true, batched: true, hostIntervalMs: 2.5 * TICK_MS };
export const LIVE_SAMPLING = { ...FOR_TOP, subsamples: SUBSAMPLES, subsampleIntervalMs: TICK_MS / SUBSAMPLES };
export const QUICK_SAMPLING = { ...FOR_TOP, subsamples: 1, subsampleIntervalMs: 200 };

/**
 * Follows the machine and its sessions. It never waits for either, so neither can hold up the screen.
 * It can be started again after `close`. The history then has a gap, and the peaks start anew.
 */
export class MachineMonitor {
  private readonly sessions = new LiveSessions();
  private running: { sampler: ResourceSampler; onView(view: MachineView): void } | null = null;
  private history: ReadonlyMap<GpuId, GpuHistory> = new Map();
  private historyAtMs = 0;
  private sessionTags = new Set<number>();
  private timer: NodeJS.Timeout | undefined;
  private ticks = 0;

  /** Delivers a view at once, and then one a second until `close`. */
  start(onView: (view: MachineView) => void): void {
    void this.close();
    const sampler: ResourceSampler = new ResourceSampler({
      ...LIVE_SAMPLING,
      ...BY_SESSION,
      onReading: () => {
        if (this.running?.sampler === sampler) this.tick(TICK_MS + LATE_MS);
      },
    });
    this.running = { sampler, onView };
    this.ticks = 0;
    this.tick(TICK_MS);
  }

  /** Reads the GPUs' processes now and delivers an extra view, to show the effect of a signal. */
  refresh(): void {
    const { running } = this;
    void running?.sampler.probe().then((probed) => {
      if (probed === null || this.running !== running) return;
      const gpus = running.sampler.gpus().map((gpu) => ({
        ...gpu,
        processes: probed.find(({ gpu_id }) => gpu_id === gpu.gpu_id)?.processes ?? null,
      }));
      running.onView({ ...viewOf(running.sampler, this.sessions.latest, gpus), history: this.history });
    });
  }

  /** No view is delivered after this call. */
  async close(): Promise<void> {
    const { running } = this;
    this.running = null;
    clearTimeout(this.timer);
    this.sessions.close();
    await running?.sampler.close();
  }

  private tick(nextWithinMs: number): void {
    if (this.running === null) return;
    const { sampler, onView } = this.running;
    clearTimeout(this.timer);
    this.timer = setTimeout(() => this.tick(TICK_MS), nextWithinMs);
    const gpus = sampler.gpus();
    this.pollSessions(gpus);
    if (gpus.length > 0) {
      const atMs = monotonicMs();
      this.history = extendHistory(this.history, gpus, Math.round((atMs - this.historyAtMs) / TICK_MS));
      this.historyAtMs = atMs;
    }
    onView({ ...viewOf(sampler, this.sessions.latest, gpus), history: this.history });
  }

  private pollSessions(gpus: GpuStatus[]): void {
    const sessionTags = new Set(sessionTagsOf(gpus).values());
    const hasNewTag = [...sessionTags].some((tag) => !this.sessionTags.has(tag));
    this.sessionTags = sessionTags;
    if (this.ticks++ % SCAN_TICKS === 0 || hasNewTag) this.sessions.scan();
    void this.sessions.refresh();
  }
}

/** Takes one reading, which is quick unless the driver or a GPU hangs. */
export async function readMachine(): Promise<MachineView> {
  const sampler = new ResourceSampler({ ...QUICK_SAMPLING, ...BY_SESSION });
  try {
    const [sessions] = await Promise.all([liveSessions(), sampler.inventory()]);
    // The CPU's load is the difference between two readings.
    await holdsWithin(CPU_WAIT_MS, () => (sampler.latest()?.cpu_percent ?? null) !== null);
    return viewOf(sampler, sessions, sampler.gpus());
  } finally {
    await sampler.close();
  }
}

function viewOf(sampler: ResourceSampler, sessions: LiveSession[], gpus: GpuStatus[]): MachineView {
  const reading = sampler.latest();
  return {
    host: hostname(),
    hostUse: reading && hostUseOf(reading),
    sampler: sampler.health(),
    gpus,
    sessionTags: sessionTagsOf(gpus),
    processes: new Map(sampler.details().map((detail) => [detail.pid, detail])),
    inContainer: inContainer(),
    history: null,
    sessions,
  };
}

function sessionTagsOf(gpus: GpuStatus[]): Map<number, number> {
  const processes = gpus.flatMap((gpu) => gpu.processes ?? []);
  return new Map(processes.flatMap(({ pid, worker }) => (worker === null ? [] : [[pid, Number(worker)]])));
}
