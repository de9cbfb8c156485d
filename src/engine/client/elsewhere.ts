import type { SessionManifest } from '../protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { FRESH_MANIFEST_MS, manifestAgeMs, tryReadManifest } from '../store/manifest.js';
import { nowMs } from '../util/clock.js';
import { TIMED_OUT, within } from '../util/deadline.js';
import { ControlClient } from './control-client.js';

/** A network file system may show an old manifest for up to a minute, so only an older one tells of a dead engine. */
const ABANDONED_MS = 90_000;
const ANSWER_LIMIT_MS = 30_000;
/** Every try asks Slurm's controller, which the whole cluster shares. */
const [FIRST_RETRY_MS, LONGEST_RETRY_MS] = [1000, 30_000];

/** Follows a session whose engine is on another machine. It can be reached only if it runs inside a Slurm job. */
export class SessionElsewhere {
  private retryAtMs = 0;
  private failures = 0;

  /** `connected` gets each new connection to the engine. */
  constructor(
    private readonly folder: string,
    private readonly connected: (client: ControlClient) => void,
  ) {}

  /** With `statusOnly`, a live session is read from its manifest, which spares Slurm a step. */
  async snapshot(manifest: SessionManifest, statusOnly: boolean): Promise<Snapshot> {
    const ageMs = manifestAgeMs(this.folder) ?? Number.POSITIVE_INFINITY;
    if (manifest.slurm && statusOnly && ageMs < FRESH_MANIFEST_MS) return manifest.snapshot;
    const found = nowMs() < this.retryAtMs ? null : await this.ask(manifest, ageMs, statusOnly);
    // The session may have just ended.
    const latest = tryReadManifest(this.folder)?.snapshot ?? manifest.snapshot;
    return found ?? (hasEnded(latest.state) ? latest : { ...latest, state: 'elsewhere' });
  }

  private async ask(
    { slurm, runtime_dir }: SessionManifest,
    ageMs: number,
    statusOnly: boolean,
  ): Promise<Snapshot | null> {
    if (slurm === undefined) return null;
    const { connectThroughSrun, jobStateOf } = await import('./slurm-session.js');
    const job = await jobStateOf(slurm);
    if (job === 'live' && !statusOnly) {
      const client = new ControlClient(connectThroughSrun(slurm, runtime_dir));
      this.connected(client);
      const answer = await within(ANSWER_LIMIT_MS, client.ask({ ask: 'snapshot' }));
      if (answer !== TIMED_OUT && answer && 'snapshot' in answer) return answer.snapshot;
      client.close();
    }
    this.retryAtMs = nowMs() + Math.min(FIRST_RETRY_MS * 2 ** this.failures++, LONGEST_RETRY_MS);
    // A job that Slurm does not know may be one of another cluster, which shares the home folder.
    const isDead = job === 'over' || (job === 'forgotten' && ageMs > ABANDONED_MS);
    return isDead ? (await import('./crash-recovery.js')).settleIfGone(this.folder) : null;
  }
}
