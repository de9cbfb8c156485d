import { hostname } from 'node:os';
import { LiveDiagnostics, workloadOf } from '../diagnostics/live-diagnostics.js';
import { Hooks } from '../hooks/hooks.js';
import { GridHistory } from '../load/grid-history.js';
import type { ResumeState } from '../load/sample-queue.js';
import type { Judgement } from '../load/stage-runner.js';
import type { StageTime } from '../metrics/live-stages.js';
import { isDefaultQueue } from '../plan/default-queue.js';
import { gpuNeedOf } from '../plan/gpu-needs.js';
import type { OwnParts, Prepared } from '../plan/plan.js';
import { openingEvent, runtimeSettings } from '../plan/runtime-settings.js';
import { workerNeeds } from '../plan/target.js';
import type { Guardian, GuardianExit } from '../processes/guardian.js';
import { API_TRAITS } from '../protocol/apis.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Control } from '../protocol/control.js';
import type { SessionObserver } from '../protocol/events.js';
import { type ResourceReading, withoutCurrentValues } from '../protocol/gpus.js';
import type { JobRequest } from '../protocol/jobs.js';
import type { Report, Warning } from '../protocol/report.js';
import { pickWorker, type Snapshot } from '../protocol/snapshot.js';
import { applyControl } from '../session/controls.js';
import { withReportedRanking } from '../session/grid-view.js';
import { heldGpus } from '../session/held-gpus.js';
import { hostListener } from '../session/host-faults.js';
import { addJob } from '../session/job-controls.js';
import { SampleInspector } from '../session/sample-inspector.js';
import { Session } from '../session/session.js';
import type { Conclusion } from '../session/session-state.js';
import { viewOf } from '../session/snapshot.js';
import { exitCodeOf, finalCounts } from '../store/final-snapshot.js';
import { logCrash } from '../store/session-folder.js';
import type { GpuInventory, TreePeak } from '../telemetry/sampler/sampler.js';
import { Telemetry } from '../telemetry/telemetry.js';
import { ReplyCounter } from '../tokens/reply-counter.js';
import { orFail } from '../util/deadline.js';
import { messageOf } from '../util/errors.js';
import { toRanges } from '../util/id-ranges.js';
import { GpuReadings } from '../workers/gpu-readings.js';
import { gridHost } from './grid-host.js';
import { JobMonitor } from './job-monitor.js';
import { runLastHooks } from './last-hooks.js';
import { makeAllocator } from './make-allocator.js';
import { chooseTarget, findTokenizeRoute, targetHost } from './make-target.js';
import { measureStages } from './measure-stages.js';
import { observedSink } from './observed-sink.js';
import type { OpenedHosts } from './open-hosts.js';
import type { OpenQueue } from './open-queue.js';
import { replicaPages } from './replica-pages.js';
import { ServedModel } from './served-model.js';
import { SessionFiles } from './session-files.js';

/** How long the target may take to close. */
const CLOSE_LIMIT_MS = 30_000;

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

/** Assembles one session with its guardian, event store, sampler and folder. */
export class Engine {
  /** Resolves with the last snapshot once the report is written and the hooks have run. It never rejects. */
  readonly finished: Promise<Snapshot>;
  readonly session: Session;
  readonly inspector: SampleInspector;
  readonly telemetry: Telemetry;
  private readonly startedAt = Date.now();
  private readonly cwd = process.cwd();
  private readonly files: SessionFiles;
  private readonly diagnostics: LiveDiagnostics;
  private readonly monitor: JobMonitor;
  private readonly hooks: Hooks;
  /** Resolves before the last hooks run. */
  private readonly reported: Promise<Snapshot>;
  private readonly counter: ReplyCounter;
  private readonly guardian: Guardian | null;
  private readonly model: ServedModel;
  private inventory: GpuInventory | null;
  private starting: Promise<void> | null = null;
  /** A fault in the engine or its storage, which fails the session whatever its conclusion was. */
  fault: string | null = null;
  private last: Snapshot | null = null;

  constructor(readonly parts: EngineParts) {
    const { plan, dataset, folder, id, inventory, queue, hosts } = parts;
    const { sampler } = hosts;
    this.inventory = inventory;
    const guardian = hosts.openGuardian(plan.workers);
    this.guardian = guardian;
    this.files = new SessionFiles({
      ...parts,
      guardian,
      snapshot: () => this.snapshot(),
      settings: () => runtimeSettings(parts, this.cwd, this.model.name, this.inventory, hosts.describe()),
      fail: (message) => this.fail(message),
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
      facts: () => this.snapshot(),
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
    this.inspector = new SampleInspector(this.session);
    this.telemetry.servers.poll(this.session.workers, this.session.parts.target);
    [...parts.warnings, ...(queue?.warnings ?? [])].forEach(warn);
    hosts.listen(hostListener(this.session, id));
    void guardian?.gone.then((exit) => this.guardianDied(exit));
    void sampler.inventory().then((listed) => {
      this.inventory = listed;
    });
    this.reported = this.session.ended.then((conclusion) => this.finish(conclusion));
    this.finished = this.reported.then((last) => runLastHooks(this.hooks, last));
  }

  get report(): Report | null {
    return this.files.report;
  }

  get diskIsStuck(): boolean {
    return this.files.isStuck;
  }

  /** Makes the session known, and only then starts the workers, so that a crash cannot leave any unrecorded. */
  start(): Promise<void> {
    this.starting ??= this.files
      .open(this.parts.plan.telemetry.iteration_log ? this.openIterationLog() : null)
      .then(() => this.session.start());
    return this.starting;
  }

  /** The benchmark matters more than its iteration log, so it goes on without one that has failed. */
  private openIterationLog(): Promise<void> {
    const senders = this.guardian === null ? [] : this.parts.plan.workers.gpus.map((_, index) => `w${index}`);
    const failed = (cause: unknown): void =>
      this.session.warn({
        code: 'iteration_log_failed',
        message: `iterations.jsonl is incomplete: ${messageOf(cause)}`,
      });
    return this.telemetry.servers.openIterationLog(this.parts, senders, failed).catch(failed);
  }

  snapshot(): Snapshot {
    if (this.last !== null) return this.last;
    const { id, folder, plan } = this.parts;
    const view = viewOf(this.session, this.telemetry.workerReadings());
    return {
      session: id,
      name: plan.name,
      default_queue: isDefaultQueue(plan.workers),
      failed_earlier: this.parts.resumed?.counts.failed ?? 0,
      host: hostname(),
      started_at: this.startedAt,
      engine_pid: process.pid,
      folder,
      simulated: plan.simulated,
      target: plan.target.kind,
      generates: 'api' in plan.target ? API_TRAITS[plan.target.api].generates : undefined,
      model: this.model.name,
      ...view,
      grid: view.grid && this.report ? withReportedRanking(view.grid, this.report) : view.grid,
      oldest: CAPABILITIES[plan.target.kind].processPerSample ? this.monitor.withProgress(view.oldest) : view.oldest,
      ...this.telemetry.view(),
      hosts: this.parts.hosts.status(),
      warnings:
        this.report?.warnings ?? this.diagnostics.warnings([...this.session.warnings, ...this.monitor.warnings()]),
      failure: null,
      exit_code: null,
    };
  }

  record(reading: ResourceReading, treePeaks: TreePeak[]): void {
    const held = heldGpus(this.session, reading);
    this.telemetry.record(held === null ? reading : { ...reading, gpus_held: held }, treePeaks);
  }

  /** A control that ends the session resolves only once the report is written. */
  async control(control: Control): Promise<string> {
    const noticing = control.verb === 'cancel' ? this.parts.hosts.noticeAllocationEnd() : null;
    if (noticing !== null) await noticing;
    if (control.verb === 'cancel') for (const helper of [this.counter, this.guardian, this.hooks]) helper?.hurry();
    const done = await this.telemetry.withGpuRelease(control, this.session.workers, () =>
      applyControl(this.session, control),
    );
    if (this.session.phase === 'ending' && (control.verb === 'stop' || control.verb === 'cancel')) await this.reported;
    else await this.files.publish();
    return done;
  }

  /** Resolves with the job's id, or with `null` if the session is ending. */
  async add(request: JobRequest): Promise<number | null> {
    const id = await addJob(this.session, request);
    // After a crash, clients have only the manifest's counts.
    if (id !== null) await this.files.refreshManifest();
    return id;
  }

  /** Fails the session for a fault in the engine, even if it had already come to another end. */
  fail(message: string): void {
    this.fault ??= this.parts.secrets.redact(message);
    this.session.conclude('failed', message);
  }

  /** This also runs after a normal end, when the session already has its conclusion. */
  private guardianDied({ cause, trace }: GuardianExit): void {
    const log = trace === '' ? null : logCrash(this.parts.folder, this.parts.secrets.redact(`The guardian: ${trace}`));
    this.session.conclude(
      'failed',
      `The guardian process died (${cause}), so every worker was ended.${log === null ? '' : ` Its trace is in ${log}.`}
` + `Run what is left with: benchtop continue ${this.parts.id}`,
    );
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
      this.fail(`Stage ${stages.at(-1)?.stage} could not be judged. ${messageOf(error)}`);
      return null;
    }
  }

  private async finish(conclusion: Conclusion): Promise<Snapshot> {
    const { dataset, unlock } = this.parts;
    // A session can end before it has started, and must still get its manifest.
    await this.start();
    const closing = orFail(CLOSE_LIMIT_MS, this.session.parts.target.close()).catch((error: unknown) =>
      this.fail(`The target failed to close: ${messageOf(error)}`),
    );
    await Promise.all([closing, this.parts.hosts.close(), this.telemetry.close()]);
    await this.files.prepareEnd();
    await this.counter.finish(conclusion.outcome);
    dataset.close();
    this.monitor.finish();
    const reportFault = await this.files.conclude(conclusion);
    this.fault ??= reportFault;
    const failure = conclusion.failure ?? this.fault;
    const outcome = failure === null ? conclusion.outcome : 'failed';
    const last: Snapshot = { ...this.snapshot(), state: outcome, engine_pid: null, failure };
    last.gpus = last.gpus.map(withoutCurrentValues);
    // A sample that was waiting for another attempt stays as its last one ended.
    if (this.report !== null) last.samples = finalCounts(this.report, last.samples.planned);
    last.exit_code = exitCodeOf(last, this.parts.plan.patience.max_error_rate, this.report);
    await this.files.writeLast(last, this.hooks.areGiven);
    unlock();
    this.last = last;
    return last;
  }
}
