import { Worker as Thread } from 'node:worker_threads';
import type { Attempt } from '../protocol/attempt.js';
import type { EventSink, Observation, SessionEvent, TimedEvent } from '../protocol/events.js';
import type { Query, QueryResult } from '../protocol/inspect.js';
import type { ListedJob } from '../protocol/jobs.js';
import type { MetricBatch } from '../protocol/metrics.js';
import { nowMs } from '../util/clock.js';
import { TIMED_OUT, within } from '../util/deadline.js';
import { BenchtopError } from '../util/errors.js';
import { formatDuration } from '../util/format.js';
import { entryPoint } from '../util/package-files.js';
import { RequestChannel } from '../util/request-channel.js';
import type { FromThread, QueryReply, ToThread } from './messages.js';
import { isUncounted } from './uncounted.js';
import type { Batch } from './writer.js';

const FLUSH_MS = 250;
/** Handing a batch to the thread copies it, which must stay too short to show in a timing. */
const BATCH_BYTES = 256 * 1024;
const BEHIND_BYTES = 128 * 1024 * 1024;
const BEHIND_MS = 10_000;
/** This is longer than SQLite waits for a lock. */
const SILENCE_LIMIT_MS = 45_000;

type Answered = (written: boolean) => void;

/** Writes `events.db` from a thread of its own, in batches. */
export class EventStore implements EventSink {
  /** Called when replies without a count of their tokens have reached the file. */
  onUncounted: () => void = () => undefined;
  /** Set as soon as such a reply is recorded, which is before it reaches the file. */
  sawUncounted = false;
  /** Its thread has stopped answering, and is no longer waited for. */
  stuck = false;
  private readonly thread: Thread;
  private readonly exited: Promise<unknown>;
  /** An attempt that starts and ends within one batch is written once. */
  private attempts = new Set<Attempt>();
  private events: TimedEvent[] = [];
  private observations: Observation[] = [];
  private metricBatches: Batch['metrics'] = [];
  private readonly queries = new RequestChannel<QueryReply>();
  private closed = false;
  private bytes = 0;
  private readonly unwritten: { bytes: number; sentMs: number; answered?: Answered }[] = [];
  private unwrittenBytes = 0;
  private timer: NodeJS.Timeout | null = null;

  /** With `eager`, each attempt is written at once: a job costs too much to run again after a crash. */
  constructor(
    path: string,
    private readonly eager: boolean,
    private readonly onError: (error: unknown) => void,
  ) {
    this.thread = new Thread(entryPoint('recorder'), { workerData: path, execArgv: [] });
    this.exited = new Promise((resolve) => this.thread.once('exit', resolve));
    this.thread.on('error', onError);
    this.thread.on('message', (message: FromThread | QueryReply) => {
      if (!('error' in message)) return this.queries.reply(message.id, message);
      const { error, uncounted } = message;
      const batch = this.unwritten.shift();
      this.unwrittenBytes -= batch?.bytes ?? 0;
      if (error !== null) onError(Object.assign(new Error(error.message), { code: error.code }));
      if (uncounted) this.onUncounted();
      batch?.answered?.(error === null);
    });
    void this.exited.then(() => {
      this.closed = true;
      this.queries.replyToAll(null);
    });
  }

  get behind(): boolean {
    const [oldest] = this.unwritten;
    return oldest !== undefined && (this.unwrittenBytes > BEHIND_BYTES || nowMs() - oldest.sentMs > BEHIND_MS);
  }

  attempt(attempt: Attempt): void {
    const reply = attempt.end?.reply;
    this.attempts.add(attempt);
    this.sawUncounted ||= isUncounted(attempt);
    this.grow(200 + attempt.input.length + (reply ? reply.output.length + 8 * reply.chunkMs.length : 0));
    if (this.eager) this.flush();
  }

  event(event: SessionEvent, atMs: number = nowMs()): void {
    this.events.push({ atMs, event });
    this.grow(100);
  }

  async jobs(jobs: ListedJob[]): Promise<void> {
    const sent = this.closed ? false : new Promise<boolean>((resolve) => this.flush(resolve, jobs));
    if ((await Promise.race([sent, this.exited])) !== true) throw new BenchtopError('events.db cannot be written now.');
  }

  metrics(worker: string, batch: MetricBatch): void {
    this.metricBatches.push({ atMs: nowMs(), worker, ...batch });
    this.grow(200 * batch.series.length + 50 * batch.samples.length);
  }

  observe(observation: Observation): void {
    this.observations.push(observation);
    this.grow(observation.type === 'reading' ? 4000 : 100);
  }

  async inspect<Asked extends Query>(query: Asked): Promise<QueryResult<Asked['about']>> {
    if (['sample', 'jobs', 'queue'].includes(query.about) && !this.closed) this.flush();
    const send = (id: number): void => this.thread.postMessage({ id, query } satisfies ToThread);
    const reply = this.closed ? null : await this.queries.request(send);
    if (reply === null || 'unanswered' in reply)
      throw new BenchtopError(`events.db cannot be read now: ${reply?.unanswered ?? 'the session is ending'}.`);
    return reply.answer as QueryResult<Asked['about']>;
  }

  /** Resolves once the file exists and has all that was recorded so far, or has failed. */
  written(): Promise<void> {
    return this.unlessStuck(Promise.race([new Promise((resolve) => this.flush(resolve)), this.exited]));
  }

  /** Writes what is left, and closes the file. */
  async close(): Promise<void> {
    this.flush();
    this.closed = true;
    this.thread.postMessage('close' satisfies ToThread);
    await this.unlessStuck(this.exited);
  }

  /** A slow disk is waited for as long as it keeps finishing batches. */
  private async unlessStuck(awaited: Promise<unknown>): Promise<void> {
    while (!this.stuck) {
      const [oldest] = this.unwritten;
      if ((await within(SILENCE_LIMIT_MS, awaited)) !== TIMED_OUT) return;
      if (this.unwritten[0] !== oldest) continue;
      this.stuck = true;
      this.thread.unref();
      this.onError(new Error(`the disk has not answered for ${formatDuration(SILENCE_LIMIT_MS)}`));
    }
  }

  private grow(bytes: number): void {
    if (this.closed) return;
    this.bytes += bytes;
    if (this.bytes >= BATCH_BYTES) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), FLUSH_MS);
  }

  private flush(answered?: Answered, jobs: ListedJob[] = []): void {
    if (this.timer !== null) clearTimeout(this.timer);
    this.timer = null;
    const batch: Batch = {
      attempts: [...this.attempts],
      jobs,
      events: this.events,
      observations: this.observations,
      metrics: this.metricBatches,
    };
    this.thread.postMessage(batch);
    this.unwritten.push({ bytes: this.bytes, sentMs: nowMs(), answered });
    this.unwrittenBytes += this.bytes;
    // A cleared set would keep its attempts alive until the next full garbage collection.
    this.attempts = new Set();
    this.events = [];
    this.observations = [];
    this.metricBatches = [];
    this.bytes = 0;
  }
}
