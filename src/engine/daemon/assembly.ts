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
import { Session, type SessionGpus } from '../session/session.js';
import type { GpuInventory } from '../telemetry/gpu/source.js';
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
  private readonly history: GridHistory;
  private readonly warn = (warning: Warning): void => this.session.warn(warning);

  /** The order matters, since each part may use those before it at once. It may reach later ones only in callbacks. */
  constructor(
    private readonly parts: EngineParts,
    private readonly owner: Owner,
  ) {
    const { plan, hosts, replicas } = parts;
    this.inventory = parts.inventory;
    this.history = parts.resumed?.grid?.history ?? new GridHistory();
    this.guardian = hosts.openGuardian(plan.workers);
    this.files = this.makeFiles();
    this.model = new ServedModel(plan.model, this.files.store, this.warn);
    this.monitor = this.makeMonitor();
    this.hooks = this.makeHooks();
    this.diagnostics = this.makeDiagnostics();
    this.recordOpening();
    this.counter = new ReplyCounter(parts, this.files.store, () => this.model.name, this.warn);
    this.telemetry = new Telemetry(
      hosts.sampler,
      this.diagnostics,
      plan.workers.gpus,
      this.warn,
      replicas.map(replicaPages),
    );
    this.session = this.makeSession();
    this.connectSession();
  }

  private makeFiles(): SessionFiles {
    const { parts, owner } = this;
    return new SessionFiles({
      ...parts,
      guardian: this.guardian,
      snapshot: () => owner.snapshot(),
      settings: () => runtimeSettings(parts, this.cwd, this.model.name, this.inventory, parts.hosts.describe()),
      fail: (message) => owner.fail(message),
    });
  }

  private makeMonitor(): JobMonitor {
    const { plan, id, hosts, resumed } = this.parts;
    return new JobMonitor(plan.job_output, {
      session: id,
      resumed,
      warn: this.warn,
      activeMs: (worker) => pickWorker(this.session.workers, worker).clock.read(),
      gpus: () => hosts.sampler.latest()?.gpus ?? [],
    });
  }

  private makeHooks(): Hooks {
    const { plan, folder, secrets } = this.parts;
    return new Hooks(plan.hooks, {
      folder,
      capabilities: CAPABILITIES[plan.target.kind],
      facts: () => this.owner.snapshot(),
      isQueued: (sample) => this.session.runner.scheduler.queue.holds(sample),
      redact: secrets.redact,
      warn: this.warn,
    });
  }

  /** The session records through the diagnostics, which pass everything on to the store and its observers. */
  private makeDiagnostics(): LiveDiagnostics {
    const servers: SessionObserver = { attempt: (attempt) => this.telemetry.servers.attempt(attempt) };
    const configs: SessionObserver = { event: (event) => this.history.add(event) };
    return new LiveDiagnostics(observedSink(this.files.store, [this.monitor, this.hooks, servers, configs]));
  }

  private recordOpening(): void {
    const { id, plan, replicas, queue, resumed } = this.parts;
    this.diagnostics.event(openingEvent(id, this.parts));
    this.diagnostics.event({ type: 'workload', ...workloadOf(plan), replicas: replicas.map(({ name }) => name) });
    if (queue && resumed) this.files.store.event({ type: 'left-out', samples: toRanges(resumed.jobs.unsuccessful) });
  }

  private makeSession(): Session {
    const { parts, telemetry, model, history } = this;
    const { plan, hosts, queue } = parts;
    const { sampler } = hosts;
    const session = (): Session => this.session;
    return new Session({
      plan,
      hosts,
      folder: parts.folder,
      dataset: queue?.jobs ?? parts.dataset,
      jobs: queue?.jobs,
      resumed: parts.resumed,
      schedule: parts.own.schedule,
      pinning: parts.pinning,
      needs: workerNeeds(plan.target),
      events: this.diagnostics,
      gpus: this.sessionGpus(),
      gridHost: plan.grid && gridHost({ ...parts, plan: plan.grid, sampler, history, telemetry, model, session }),
      target: chooseTarget(parts, targetHost(session, model.discovered, this.monitor), () => session().config.model),
      cacheCounters: telemetry.servers.cacheCounters,
      prepare: () => this.prepare(),
      serversAreRead: () => telemetry.servers.catchUp(() => this.session.advance()),
      lastRequests: () => this.counter.beforeServersEnd(),
      judge: (stages) => this.judge(stages),
      redact: (text) => parts.secrets.redact(queue?.redact(text) ?? text),
      onIdleChange: (idle) => sampler.setIdle(idle),
      treeStarted: (treeTag, owner, ended) => telemetry.gpus.trackTree(treeTag, owner, ended),
      iterationAddress: (worker) => telemetry.servers.iterationAddress(worker),
    });
  }

  private sessionGpus(): SessionGpus | undefined {
    const { plan, hosts } = this.parts;
    const allocator = makeAllocator(this.parts, new GpuReadings((name) => hosts.get(name).sampler), hosts.reservations);
    if (allocator === null) return undefined;
    return {
      allocator,
      reserved: () => hosts.reservations.settled(),
      needOf: (row) => gpuNeedOf(plan.gpu_pool ?? null, row),
    };
  }

  private connectSession(): void {
    const { session, parts } = this;
    const { sampler } = parts.hosts;
    parts.tokenizer.findServer = () => findTokenizeRoute(session);
    // After each poll of the GPUs, a waiting job may fit.
    if (session.placement !== null) sampler.onPoll = () => session.advance();
    this.telemetry.servers.poll(session.workers, session.parts.target);
    void sampler.inventory().then((listed) => {
      this.inventory = listed;
    });
  }

  private async prepare(): Promise<void> {
    await this.counter.useModel();
    (await this.parts.ready(this.model.name)).forEach(this.warn);
    await this.telemetry.servers.readNow();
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
      this.owner.fail(`Stage ${stages.at(-1)?.stage} could not be measured. ${messageOf(error)}`);
      return null;
    }
  }
}
