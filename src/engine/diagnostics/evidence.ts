import { CAPABILITIES } from '../protocol/capabilities.js';
import { isHeld, type Observation, type SessionReading, type TimedEvent, type Workload } from '../protocol/events.js';
import { type GpuId, gpuIdOf } from '../protocol/gpu-id.js';
import type { UnusedGpus } from '../protocol/gpus.js';
import { isRamp, isSearch } from '../protocol/load.js';
import type { Slo } from '../protocol/slo.js';
import { GpuStageStats } from './gpu-stage-stats.js';
import { Interruptions } from './interruptions.js';
import { type CheckedSample, StageEvidence } from './stage-evidence.js';
import { StageTimeline } from './stage-timeline.js';
import { GpuUseTracker } from './unused-gpus.js';
import type { CacheHistory } from './warm-cache.js';

/**
 * Holds the evidence for a session's warnings and bottleneck. A live session and its report fill it alike, and must add
 * each sample or observation after the events that preceded it.
 */
export class Evidence {
  readonly timeline = new StageTimeline();
  readonly interruptions = new Interruptions();
  /** The GPUs that workers were given or were seen on. With `--url` there are none. */
  readonly workerGpus = new Set<GpuId>();
  readonly topClocksMhz = new Map<GpuId, number>();
  workload: Workload | null = null;
  capabilities = CAPABILITIES.openai;
  slo: Slo | null = null;
  /** In a sweep, a search, a ramp or a grid, each stage is judged against the SLO. */
  stepped = false;
  /** A load may be run more than once, and then its last stage counts. */
  repeatsSteps = false;
  /** Each stage is meant to inherit the queue of the one before. */
  ramps = false;
  /** The work runs behind a daemon, so its processes look like someone else's. */
  delegated = false;
  private workers = 0;
  private cache: CacheHistory = { isWarm: false, firstRow: 0 };
  private readonly byStage = new Map<number, StageEvidence>();
  /** Each run and configuration has its own tracker, since it may give the workers other GPUs. */
  private readonly gpuUse: GpuUseTracker[] = [];

  /** Lists the current stage and every stage in which a sample has ended. */
  get stages(): StageEvidence[] {
    return [...this.byStage.values()].filter(({ stage, sends }) => sends.count > 0 || stage === this.timeline.current);
  }

  get unusedGpus(): UnusedGpus[] {
    return this.delegated ? [] : this.gpuUse.flatMap((run) => run.unused(!this.capabilities.processPerSample));
  }

  /** Returns the number of servers whose metrics are read in a stage. */
  serversIn({ workers }: StageEvidence): number {
    return this.workload?.replicas?.length || workers;
  }

  stage(number: number | null): StageEvidence | undefined {
    return number === null ? undefined : this.byStage.get(number);
  }

  addEvent(timed: TimedEvent): void {
    const { event } = timed;
    if (event.type === 'opened') {
      this.slo = event.slo;
      this.stepped = event.steps !== null || event.grid !== undefined;
      this.ramps = isRamp(event.steps);
      this.repeatsSteps = isSearch(event.steps) || isRamp(event.steps) || event.grid !== undefined;
      this.workersStarted(timed.atMs, event.command === null ? event.gpus.map(() => []) : event.gpus);
    } else if (event.type === 'config-started') {
      this.workersStarted(timed.atMs, event.gpus);
      this.cache = { isWarm: event.cache_is_warm, firstRow: Number.POSITIVE_INFINITY };
    } else if (event.type === 'workload') {
      this.workload = event;
      this.capabilities = CAPABILITIES[event.target];
    } else if (event.type === 'warning') this.delegated ||= event.warning.code === 'delegated_command';
    else if (event.type === 'stage')
      this.byStage.set(event.stage, new StageEvidence(event, this.workers, this.cache, timed.atMs, this.timeline));
    this.timeline.add(timed);
    this.interruptions.add(timed, this.timeline.current);
    const current = this.stage(this.timeline.current);
    if (current && this.interruptions.workerAbsent) current.workerAbsent = true;
  }

  addSample(sample: CheckedSample): void {
    const own = this.stage(sample.stage);
    if (own === undefined) return;
    own.addSample(sample, this.workload);
    const endedMs = sample.ended_ms ?? 0;
    if (sample.status === 'completed' && !sample.disturbed)
      this.gpuUseAt(endedMs)?.addCompleted(sample.worker, sample.issued_ms, endedMs);
    for (let later = this.stage(own.stage + 1); later && later.beganMs < endedMs; later = this.stage(later.stage + 1))
      later.inherit(own, endedMs);
  }

  observe(seen: Observation): void {
    if (seen.type === 'reading') this.addReading(seen.reading);
    else if (seen.type === 'second') this.measuredAt(seen.atMs)?.addSecond(seen.stats);
    else if (seen.type === 'server') this.measuredAt(seen.atMs)?.addLoad(seen.worker, seen.load);
  }

  private workersStarted(atMs: number, gpus: GpuId[][]): void {
    this.workers = gpus.length;
    for (const gpu of gpus.flat()) this.workerGpus.add(gpu);
    this.gpuUse.push(new GpuUseTracker(atMs, gpus));
  }

  private measuredAt(atMs: number): StageEvidence | undefined {
    return this.stage(this.timeline.stageAt(atMs));
  }

  private gpuUseAt(atMs: number): GpuUseTracker | undefined {
    return this.gpuUse.findLast(({ beganMs }) => beganMs <= atMs);
  }

  private addReading(reading: SessionReading): void {
    const { timestamp, gpus } = reading;
    this.gpuUseAt(timestamp * 1000)?.addReading(reading, this.timeline.stageAt(timestamp * 1000));
    const { gpuStats, hostCpu } = this.measuredAt(timestamp * 1000) ?? {};
    hostCpu?.add(reading);
    for (const gpu of gpus) {
      const id = gpuIdOf(gpu);
      const topMhz = Math.max(this.topClocksMhz.get(id) ?? 0, gpu.sm_clock_mhz ?? 0);
      this.topClocksMhz.set(id, topMhz);
      if (gpu.processes?.some(({ worker }) => worker !== null)) this.workerGpus.add(id);
      if (gpuStats === undefined || !isHeld(reading, id)) continue;
      const stats = gpuStats.get(id) ?? new GpuStageStats();
      gpuStats.set(id, stats);
      stats.add(gpu, topMhz);
    }
  }
}
