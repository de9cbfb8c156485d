import { LiveDiagnostics, workloadOf } from '../diagnostics/live-diagnostics.js';
import { Hooks } from '../hooks/hooks.js';
import { GridHistory } from '../load/grid-history.js';
import type { ResumeState } from '../load/sample-queue.js';
import type { Judgement } from '../load/stage-runner.js';
import type { StageTime } from '../metrics/live-stages.js';
import { gpuNeedOf } from '../plan/gpu-needs.js';
import type { OwnParts, Prepared } from '../plan/plan.js';
import { openingEvent, runtimeSettings } from '../plan/runtime-settings.js';
import { workerNeeds } from '../plan/target.js';
import type { Guardian } from '../processes/guardian.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { SessionObserver } from '../protocol/events.js';
import type { Warning } from '../protocol/report.js';
import { pickWorker, type Snapshot } from '../protocol/snapshot.js';
import { Session } from '../session/session.js';
import type { GpuInventory } from '../telemetry/sampler/sampler.js';
import { Telemetry } from '../telemetry/telemetry.js';
import { ReplyCounter } from '../tokens/reply-counter.js';
import { messageOf } from '../util/errors.js';
import { toRanges } from '../util/id-ranges.js';
import { GpuReadings } from '../workers/gpu-readings.js';
import { gridHost } from './grid-host.js';
import { JobMonitor } from './job-monitor.js';
import { makeAllocator } from './make-allocator.js';
import { chooseTarget, findTokenizeRoute, targetHost } from './make-target.js';
import { measureStages } from './measure-stages.js';
import { observedSink } from './observed-sink.js';
import type { OpenedHosts } from './open-hosts.js';
import type { OpenQueue } from './open-queue.js';
import { replicaPages } from './replica-pages.js';
import { ServedModel } from './served-model.js';
import { SessionFiles } from './session-files.js';

/** The engine takes over these parts, and closes them at the end. */
export interface EngineParts extends Prepared, Pick<OpenedHosts, 'hosts' | 'cluster'> {
  id: string;
  folder: string;
  runtimeDir: string;
  own: OwnParts;
  resumed: ResumeState | null;
  queue: OpenQueue | null;
  /** The id of the job for which the engine was started. */
  added: number | undefined;
  unlock(): void;
}

/** What the parts ask of the engine that runs them. They ask nothing before the assembly is complete. */
interface Owner {
  snapshot(): Snapshot;
  fail(message: string): void;
}

/** Makes one session with its guardian, event store, telemetry and hooks, and joins them to each other. */
export class Assembly {
  readonly session: Session;
  readonly telemetry: Telemetry;
  readonly files: SessionFiles;
  readonly diagnostics: LiveDiagnostics;
  readonly monitor: JobMonitor;
  readonly hooks: Hooks;
  readonly counter: ReplyCounter;
  readonly guardian: Guardian | null;
  readonly model: ServedModel;
  private readonly cwd = process.cwd();
  private inventory: GpuInventory | null;

  constructor(
    private readonly parts: EngineParts,
    private readonly owner: Owner,
  ) {
    const { plan, dataset, folder, id, inventory, queue, hosts } = parts;
    const { sampler } = hosts;
    this.inventory = inventory;
    const guardian = hosts.openGuardian(plan.workers);
    this.guardian = guardian;
    this.files = new SessionFiles({
      ...parts,
      guardian,
      snapshot: () => owner.snapshot(),
      settings: () => runtimeSettings(parts, this.cwd, this.model.name, this.inventory, hosts.describe()),
      fail: (message) => owner.fail(message),
    });
    const { store } = this.files;
    const warn = (warning: Warning): void => this.session.warn(warning);
    this.model = new ServedModel(plan.model, store, warn);
    this.monitor = new JobMonitor(plan.job_output, {
      session: id,
      warn,
      activeMs: (worker) => pickWorker(this.session.workers, worker).clock.read(),
      gpus: () => sampler.latest()?.gpus ?? [],
    });
    this.hooks = new Hooks(plan.hooks, {
      folder,
      capabilities: CAPABILITIES[plan.target.kind],
      facts: () => owner.snapshot(),
      isQueued: (sample) => this.session.runner.scheduler.queue.holds(sample),
      redact: parts.secrets.redact,
      warn,
    });
    const servers: SessionObserver = { attempt: (attempt) => this.telemetry.servers.attempt(attempt) };
    const history = parts.resumed?.grid?.history ?? new GridHistory();
    const configs: SessionObserver = { event: (event) => history.add(event) };
    this.diagnostics = new LiveDiagnostics(observedSink(store, [this.monitor, this.hooks, servers, configs]));
    this.diagnostics.event(openingEvent(id, parts));
    this.diagnostics.event({ type: 'workload', ...workloadOf(plan), replicas: parts.replicas.map(({ name }) => name) });
    if (queue && parts.resumed) store.event({ type: 'left-out', samples: toRanges(parts.resumed.jobs.unsuccessful) });
    parts.tokenizer.findServer = () => findTokenizeRoute(this.session);
    this.counter = new ReplyCounter(parts, store, () => this.model.name, warn);
    this.telemetry = new Telemetry(
      sampler,
      this.diagnostics,
      plan.workers.gpus,
      warn,
      parts.replicas.map(replicaPages),
    );
    const host = targetHost(() => this.session, this.model.discovered, this.monitor);
    const model = (): string | null => this.session.config.model;
    const allocator = makeAllocator(parts, new GpuReadings((name) => hosts.get(name).sampler), hosts.reservations);
    this.session = new Session({
      plan,
      dataset: queue?.jobs ?? dataset,
      jobs: queue?.jobs,
      gpus: allocator
        ? {
            allocator,
            reserved: () => hosts.reservations.settled(),
            needOf: (row) => gpuNeedOf(plan.gpu_pool ?? null, row),
          }
        : undefined,
      folder,
      needs: workerNeeds(plan.target),
      hosts,
      resumed: parts.resumed,
      schedule: parts.own.schedule,
      events: this.diagnostics,
      prepare: async () => {
        await this.counter.useModel();
        (await parts.ready(this.model.name)).forEach(warn);
        await this.telemetry.servers.readNow();
      },
      cacheCounters: this.telemetry.servers.cacheCounters,
      serversAreRead: () => this.telemetry.servers.catchUp(() => this.session.advance()),
      lastRequests: () => this.counter.beforeServersEnd(),
      judge: (stages) => this.judge(stages),
      gridHost:
        plan.grid &&
        gridHost({
          ...parts,
          sampler,
          plan: plan.grid,
          history,
          telemetry: this.telemetry,
          model: this.model,
          session: () => this.session,
        }),
      target: chooseTarget(parts, host, model),
      redact: (text) => parts.secrets.redact(queue?.redact(text) ?? text),
      onIdleChange: (idle) => sampler.setIdle(idle),
      treeStarted: (treeTag, owner, ended) => this.telemetry.gpus.trackTree(treeTag, owner, ended),
      iterationAddress: (worker) => this.telemetry.servers.iterationAddress(worker),
      pinning: parts.pinning,
    });
    // A waiting job may fit now.
    if (this.session.placement !== null) sampler.onPoll = () => this.session.advance();
    this.telemetry.servers.poll(this.session.workers, this.session.parts.target);
    void sampler.inventory().then((listed) => {
      this.inventory = listed;
    });
  }

  private async judge(stages: StageTime[]): Promise<Judgement | null> {
    const { folder, plan } = this.parts;
    const hardware = {
      given: this.session.config.gpus,
      seen: this.telemetry.gpus.seen.size,
      price: plan.gpu_price ?? null,
    };
    try {
      await this.counter.caughtUp();
      const result = this.session.phase !== 'ending' ? await measureStages(folder, plan, stages, hardware) : null;
      return this.session.phase !== 'ending' ? result : null;
    } catch (error) {
      this.owner.fail(`Stage ${stages.at(-1)?.stage} could not be judged. ${messageOf(error)}`);
      return null;
    }
  }
}
