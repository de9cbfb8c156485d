import { hostname } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDefaultQueue } from '../plan/default-queue.js';
import type { GuardianExit } from '../processes/guardian.js';
import { API_TRAITS } from '../protocol/apis.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Control } from '../protocol/control.js';
import type { ResourceReading } from '../protocol/gpus.js';
import type { JobRequest } from '../protocol/jobs.js';
import type { Report } from '../protocol/report.js';
import type { Snapshot } from '../protocol/snapshot.js';
import { applyControl } from '../session/controls.js';
import { withReportedRanking } from '../session/grid-view.js';
import { heldGpus } from '../session/held-gpus.js';
import { hostListener } from '../session/host-faults.js';
import { addJob } from '../session/job-controls.js';
import { SampleInspector } from '../session/sample-inspector.js';
import type { Session } from '../session/session.js';
import type { Conclusion } from '../session/session-state.js';
import { viewOf } from '../session/snapshot.js';
import { logCrash } from '../store/session-folder.js';
import type { TreePeak } from '../telemetry/sampler/readings.js';
import type { Telemetry } from '../telemetry/telemetry.js';
import { messageOf } from '../util/errors.js';
import { Assembly, type EngineParts } from './assembly.js';
import { endSession } from './end-session.js';
import { runLastHooks } from './last-hooks.js';

/** Runs one assembled session: starts it, applies its controls, takes its snapshots and ends it. */
export class Engine {
  /** Resolves with the last snapshot once the report is written and the hooks have run. It never rejects. */
  readonly finished: Promise<Snapshot>;
  readonly assembly: Assembly;
  readonly session: Session;
  readonly inspector: SampleInspector;
  readonly telemetry: Telemetry;
  private readonly startedAt = Date.now();
  /** Resolves before the last hooks run. */
  private readonly reported: Promise<Snapshot>;
  private readonly ended = new AbortController();
  private starting: Promise<void> | null = null;
  /** A fault in the engine or its storage, which fails the session whatever its conclusion was. */
  fault: string | null = null;
  private last: Snapshot | null = null;

  constructor(readonly parts: EngineParts) {
    this.assembly = new Assembly(parts, this);
    this.session = this.assembly.session;
    this.telemetry = this.assembly.telemetry;
    this.inspector = new SampleInspector(this.session);
    for (const warning of [...parts.warnings, ...(parts.queue?.warnings ?? [])]) this.session.warn(warning);
    parts.hosts.listen(hostListener(this.session, parts.id));
    void this.assembly.guardian?.gone.then((exit) => this.guardianDied(exit));
    this.reported = this.session.ended.then((conclusion) => this.finish(conclusion));
    this.finished = this.reported.then((last) => runLastHooks(this.assembly.hooks, last));
  }

  get report(): Report | null {
    return this.assembly.files.report;
  }

  get diskIsStuck(): boolean {
    return this.assembly.files.isStuck;
  }

  /** Writes the session's manifest, and only then starts the workers, so that a crash cannot leave any unrecorded. */
  start(): Promise<void> {
    this.starting ??= this.assembly.files
      .open(this.parts.plan.telemetry.iteration_log ? this.openIterationLog() : null)
      .then(() => this.session.start());
    return this.starting;
  }

  /** The benchmark matters more than its iteration log, so it goes on without one that has failed. */
  private openIterationLog(): Promise<void> {
    const senders = this.assembly.guardian === null ? [] : this.parts.plan.workers.gpus.map((_, index) => `w${index}`);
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
    const { model, monitor, diagnostics } = this.assembly;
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
      model: model.name,
      ...view,
      grid: view.grid && this.report ? withReportedRanking(view.grid, this.report) : view.grid,
      oldest: CAPABILITIES[plan.target.kind].processPerSample ? monitor.withProgress(view.oldest) : view.oldest,
      ...this.telemetry.view(),
      hosts: this.parts.hosts.status(),
      warnings: this.report?.warnings ?? diagnostics.warnings([...this.session.warnings, ...monitor.warnings()]),
      failure: null,
      exit_code: null,
    };
  }

  /** Resolves after this time, or as soon as the last snapshot is ready. */
  waitForEnd(waitMs: number): Promise<void> {
    return sleep(waitMs, undefined, { signal: this.ended.signal }).catch(() => undefined);
  }

  record(reading: ResourceReading, treePeaks: TreePeak[]): void {
    const held = heldGpus(this.session, reading);
    this.telemetry.record(held === null ? reading : { ...reading, gpus_held: held }, treePeaks);
  }

  /** A control that ends the session resolves only once the report is written. */
  async control(control: Control): Promise<string> {
    const { counter, guardian, hooks, files } = this.assembly;
    if (control.verb === 'cancel') {
      await this.parts.hosts.noticeAllocationEnd();
      for (const helper of [counter, guardian, hooks]) helper?.hurry();
    }
    const done = await this.telemetry.withGpuRelease(control, this.session.workers, () =>
      applyControl(this.session, control),
    );
    if (this.session.phase === 'ending' && (control.verb === 'stop' || control.verb === 'cancel')) await this.reported;
    else await files.publish();
    return done;
  }

  /** Resolves with the job's id, or with `null` if the session is ending. */
  async add(request: JobRequest): Promise<number | null> {
    const id = await addJob(this.session, request);
    // After a crash, clients have only the manifest's counts.
    if (id !== null) await this.assembly.files.refreshManifest();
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
    const summary = `The guardian process died (${cause}), so every worker was ended.`;
    const evidence = log === null ? '' : ` Its trace is in ${log}.`;
    this.session.conclude('failed', `${summary}${evidence}\nRun what is left with: benchtop continue ${this.parts.id}`);
  }

  private async finish(conclusion: Conclusion): Promise<Snapshot> {
    // A session can end before it has started, and must still get its manifest.
    await this.start();
    const last = await endSession(this, conclusion);
    this.parts.unlock();
    this.last = last;
    this.ended.abort();
    return last;
  }
}
