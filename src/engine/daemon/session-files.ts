import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Guardian } from '../processes/guardian.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Plan } from '../protocol/plan.js';
import type { Report } from '../protocol/report.js';
import { FILES, REPORT_LIMIT_MS } from '../protocol/session-folder.js';
import type { Snapshot } from '../protocol/snapshot.js';
import { writeReport } from '../report/write-report.js';
import type { Conclusion } from '../session/session-state.js';
import { DiskReserve } from '../store/disk-reserve.js';
import { EventStore } from '../store/event-store.js';
import { ManifestWriter } from '../store/manifest-writer.js';
import { reportFailure, storageFailure } from '../store/storage-failure.js';
import { orFail, TIMED_OUT, within } from '../util/deadline.js';
import { codeOf } from '../util/errors.js';
import { replaceJson } from '../util/write-file.js';
import type { OpenQueue } from './open-queue.js';

/** How long the list of jobs, and the last `session.json`, may take to be written. */
const WRITE_LIMIT_MS = 30_000;
const PUBLISH_LIMIT_MS = 1000;

interface FilesParts {
  id: string;
  folder: string;
  runtimeDir: string;
  plan: Plan;
  queue: OpenQueue | null;
  guardian: Guardian | null;
  snapshot(): Snapshot;
  /** Returns the content of `runtime_settings.json`. */
  settings(): object;
  /** Called when the disk has failed. */
  fail(message: string): void;
}

/** Writes a session's folder, from its first manifest to its report. */
export class SessionFiles {
  readonly store: EventStore;
  report: Report | null = null;
  private readonly manifest: ManifestWriter;
  private readonly reserve: DiskReserve;
  private listed: Promise<void> = Promise.resolve();
  private timedOut = false;

  constructor(private readonly parts: FilesParts) {
    const { folder, plan, guardian } = parts;
    this.store = new EventStore(
      join(folder, FILES.events),
      CAPABILITIES[plan.target.kind].processPerSample,
      this.failed,
    );
    this.reserve = new DiskReserve(folder);
    this.manifest = new ManifestWriter(folder, guardian, parts);
  }

  /** Some write has never returned, so a thread of this process may be stuck for good. */
  get isStuck(): boolean {
    return this.timedOut || this.store.stuck;
  }

  readonly failed = (error: unknown): void => {
    this.reserve.release('most');
    this.parts.fail(storageFailure(this.parts.folder, this.parts.id, error));
  };

  /** Writes the manifest once the other files, and whatever `also` opens, are there. */
  async open(also: Promise<void> | null): Promise<void> {
    const { folder, queue, snapshot } = this.parts;
    // A report of an earlier run would pass for this one's after a crash.
    const stale = rm(join(folder, FILES.summary), { force: true });
    if (queue?.unlisted) this.listed = queue.jobs.recordDataset(this.store).catch(this.failed);
    await Promise.all([stale, queue?.jobs.record(this.store), this.store.written(), this.writeSettings(), also]).catch(
      this.failed,
    );
    await this.manifest.keep(snapshot, this.failed);
  }

  refreshManifest(): Promise<void> {
    return this.manifest.refresh(this.parts.snapshot);
  }

  /** Lets a `status` on the login node see the effect of a control at once. */
  async publish(): Promise<void> {
    if (this.manifest.isReadElsewhere) await within(PUBLISH_LIMIT_MS, this.refreshManifest());
  }

  /** Frees the space that was kept for the end, and resolves once nothing reads the dataset any more. */
  async prepareEnd(): Promise<void> {
    this.reserve.release('most');
    if (!this.store.stuck) await within(WRITE_LIMIT_MS, this.listed);
  }

  /** Closes `events.db` and writes the report. It resolves with a message if the report could not be written. */
  async conclude(conclusion: Conclusion): Promise<string | null> {
    const { folder, plan, snapshot } = this.parts;
    this.store.event({ type: 'ended', ...conclusion });
    await this.store.close();
    if (this.store.stuck) return null;
    const write = async (): Promise<void> => {
      await this.manifest.announceReport(snapshot()).catch(() => undefined);
      this.report = await writeReport(folder, { eventsCsv: plan.events_csv });
      await this.writeSettings();
    };
    try {
      await orFail(REPORT_LIMIT_MS, write());
      return null;
    } catch (error) {
      this.timedOut ||= codeOf(error) === 'ETIMEDOUT';
      return reportFailure(folder, error);
    }
  }

  /** If this fails, clients that are connected still learn the outcome from the engine itself. */
  async writeLast(last: Snapshot, hooksWillRun: boolean): Promise<void> {
    this.reserve.release('all');
    const written = this.manifest.finish(last, hooksWillRun).catch(() => undefined);
    if ((await within(WRITE_LIMIT_MS, written)) === TIMED_OUT) this.timedOut = true;
  }

  private writeSettings(): Promise<void> {
    return replaceJson(join(this.parts.folder, FILES.settings), this.parts.settings());
  }
}
