import { setTimeout as sleep } from 'node:timers/promises';
import type { WorkerSpec } from '../hosts/host.js';
import { describeExit, quoteLastLines, withoutCauseBefore } from '../processes/describe-exit.js';
import type { TreeEvent, TreeHandle } from '../processes/guardian.js';
import type { TreeExit } from '../processes/messages.js';
import type { Endpoint, Probe } from '../protocol/endpoint.js';
import { monotonicMs } from '../util/clock.js';
import { messageOf } from '../util/errors.js';
import { formatDuration } from '../util/format.js';
import type { Placement } from './launch-spec.js';

/** A process that has closed its socket is usually dying. It gets this long to finish its traceback. */
const TRACEBACK_WAIT_MS = 2000;
/** A reply that was complete before a fatal error may be seen this long after it. */
const REPLY_LAG_MS = 500;
const NO_ANSWER = 'it has not answered';

/** Why a worker went down by itself. `note` is a phrase for a table, and `message` has the evidence and the next step. */
export interface Fault {
  note: string;
  message: string;
}

/** Why benchtop gives up on a worker. The worker's last output is quoted between `summary` and `advice`. */
interface Failure {
  note: string;
  summary: string;
  advice?: string;
}

/** Whether a worker starts again after a fault: if `--restarts` allows, in any case, or not at all. */
export type RestartPolicy = 'if-allowed' | 'always' | 'never';

interface InstanceContext {
  id: string;
  delayMs: number;
  readyTimeoutMs: number | null;
  /** The worker's active time. */
  activeMs(): number;
  place(): Promise<Placement>;
  probe: Probe;
  spawn(spec: WorkerSpec, onEvent: (event: TreeEvent) => void): TreeHandle;
  ready(): void;
  /** This is called at most once, and never after `abandon`. The fault is known once the process is gone. */
  failed(fault: Promise<Fault>, policy: RestartPolicy): void;
}

/** One start of a worker: it launches the process, waits until it is ready, and notices when it dies. */
export class WorkerInstance {
  endpoint: Endpoint | null = null;
  private readonly over = new AbortController();
  private launchedMs: number | null = null;
  private tree: TreeHandle | null = null;
  private isReady = false;
  /** When it last showed that it works, on the monotonic clock. It has survived the errors that it printed before. */
  private workedAtMs = Number.NEGATIVE_INFINITY;
  private awaitsLine = false;
  private waitingFor = NO_ANSWER;

  constructor(private readonly context: InstanceContext) {
    this.boot().catch((error: unknown) => this.fail({ note: 'could not start', summary: messageOf(error) }, 'never'));
  }

  /** Notes that it has just completed a sample or become ready. */
  worked(): void {
    if (!this.over.signal.aborted) this.workedAtMs = monotonicMs();
  }

  abandon(): void {
    this.over.abort();
  }

  /** Gives up on this start of the worker, and ends its process. */
  fail({ note, summary, advice }: Failure, policy: RestartPolicy, killAfterMs = 0): void {
    if (this.over.signal.aborted) return;
    this.over.abort();
    const { tree } = this;
    const timer = setTimeout(() => tree?.kill(), killAfterMs);
    const faultWith = (output: string): Fault => ({ note, message: summary + output + (advice ? `\n${advice}` : '') });
    const fault = tree?.ended.then((whole) => {
      clearTimeout(timer);
      const ending = withoutCauseBefore(whole, this.workedAtMs - REPLY_LAG_MS);
      return ending.signalled || policy === 'never' ? faultWith(quoteLastLines(ending)) : this.explainDeath(ending);
    });
    this.context.failed(fault ?? Promise.resolve(faultWith('')), policy);
  }

  /** Reports a broken connection. If the worker has died, its death is the better explanation. */
  lose(reason: string): void {
    const { id } = this.context;
    this.fail(
      {
        note: reason,
        summary: `Worker ${id} was ended: ${reason}.`,
        advice: `Read its whole log: benchtop logs --worker ${id}`,
      },
      'if-allowed',
      TRACEBACK_WAIT_MS,
    );
  }

  checkDeadline(): void {
    const { id, readyTimeoutMs } = this.context;
    if (this.isReady || readyTimeoutMs === null || this.launchedMs === null) return;
    if (this.context.activeMs() - this.launchedMs < readyTimeoutMs) return;
    const note = `not ready after ${formatDuration(readyTimeoutMs)}`;
    const advice = this.tree
      ? `Raise --ready-timeout, or read: benchtop logs --worker ${id}`
      : 'Check the server and the scheme in --url, or raise --ready-timeout.';
    this.fail({ note, summary: `Worker ${id} was ${note}: ${this.waitingFor}.`, advice }, 'if-allowed');
  }

  private async boot(): Promise<void> {
    const { signal } = this.over;
    await sleep(this.context.delayMs, null, { signal });
    const { endpoint, spec } = await this.context.place();
    if (signal.aborted) return;
    this.endpoint = endpoint;
    this.launchedMs = this.context.activeMs();
    if (spec !== null) this.launch(spec);
    for (let round = 0; !signal.aborted; round++) {
      const readiness = this.awaitsLine ? null : await this.context.probe(endpoint, signal);
      if (signal.aborted) return;
      if (readiness?.state === 'unusable')
        return this.fail({ note: 'cannot be used', ...readiness }, 'never', this.tree ? TRACEBACK_WAIT_MS / 4 : 0);
      if (readiness?.state === 'ready') {
        this.isReady = true;
        this.worked();
        return this.context.ready();
      }
      this.waitingFor = readiness?.detail ?? `it has not printed "${spec?.readyLine}"`;
      await sleep(Math.min(20 + 5 * round, 500), null, { signal });
    }
  }

  private launch(spec: WorkerSpec): void {
    this.awaitsLine = Boolean(spec.readyLine);
    const died = (): void => this.lose('its process ended');
    this.tree = this.context.spawn(spec, ({ event }) => {
      if (event === 'ready-line') {
        this.awaitsLine = false;
        this.waitingFor = NO_ANSWER;
      }
      if (event === 'exited') died();
    });
    void this.tree.ended.then(died);
  }

  private explainDeath(ending: TreeExit): Fault {
    const { id } = this.context;
    const note = describeExit(ending);
    const summary = `Worker ${id} died${this.isReady ? '' : ' while starting'}: ${note}.${quoteLastLines(ending)}`;
    return { note, message: `${summary}\nRead its whole log: benchtop logs --worker ${id}` };
  }
}
