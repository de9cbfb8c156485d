import { join } from 'node:path';
import type { Guardian } from '../processes/guardian.js';
import { type Identity, ownIdentity, pidSpace } from '../processes/proc.js';
import type { Plan } from '../protocol/plan.js';
import { FILES, type SessionManifest, type SlurmPlace, type StoredIdentity } from '../protocol/session-folder.js';
import type { Snapshot } from '../protocol/snapshot.js';
import { monotonicMs } from '../util/clock.js';
import { replaceJson } from '../util/write-file.js';

const REFRESH_MS = 2000;

/** Keeps `session.json` fresh for clients that cannot ask the engine, as on another host or after a crash. */
export class ManifestWriter {
  private manifest: Omit<SessionManifest, 'snapshot'>;
  private writing: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(
    private readonly folder: string,
    guardian: Guardian | null,
    { plan, runtimeDir }: { plan: Plan; runtimeDir: string },
  ) {
    this.manifest = {
      format: 1,
      pid_space: pidSpace(),
      engine: stored(ownIdentity()),
      guardian: guardian?.identity ? stored(guardian.identity) : null,
      family: guardian?.sessionTag ?? null,
      grace_ms: plan.workers.grace_ms,
      runtime_dir: runtimeDir,
      slurm: slurmPlace(),
    };
  }

  /** Other machines list a session inside a Slurm job from its manifest. */
  get isReadElsewhere(): boolean {
    return this.manifest.slurm !== undefined;
  }

  /** Writes the manifest now, and then at intervals. */
  async keep(snapshot: () => Snapshot, onError: (error: unknown) => void): Promise<void> {
    await this.refresh(snapshot, onError);
    if (!this.stopped) this.timer = setTimeout(() => this.keep(snapshot, onError), REFRESH_MS);
  }

  /** Writes the manifest once, after any write that is under way. */
  async refresh(snapshot: () => Snapshot, onError: (error: unknown) => void = () => undefined): Promise<void> {
    this.writing = this.writing.then(() => (this.stopped ? undefined : this.write(snapshot()))).catch(onError);
    await this.writing;
  }

  /** Tells `cancel` that the engine may now be too busy to answer. */
  async announceReport(snapshot: Snapshot): Promise<void> {
    this.manifest = { ...this.manifest, reporting_since_ms: monotonicMs() };
    await this.finish(snapshot);
  }

  /** Writes the manifest for the last time. */
  async finish(snapshot: Snapshot, hooksRunning = false): Promise<void> {
    if (hooksRunning) this.manifest = { ...this.manifest, hooks_running: true };
    this.stopped = true;
    clearTimeout(this.timer);
    await this.writing;
    await this.write(snapshot);
  }

  private write(snapshot: Snapshot): Promise<void> {
    const lean = { ...snapshot, oldest: [], live: { ...snapshot.live, history: [] } };
    return replaceJson(join(this.folder, FILES.manifest), { ...this.manifest, snapshot: lean });
  }
}

function stored({ pid, startTicks }: Identity): StoredIdentity {
  return { pid, start_ticks: startTicks };
}

function slurmPlace(): SlurmPlace | undefined {
  const { SLURM_JOB_ID: job, SLURMD_NODENAME: node, SLURM_RESTART_COUNT: restarts = 0 } = process.env;
  return job && node ? { job, node, restarts: Number(restarts) } : undefined;
}
