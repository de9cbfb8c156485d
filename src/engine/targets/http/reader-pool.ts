import { nowMs } from '../../util/clock.js';
import { UsageError } from '../../util/errors.js';
import { ReplyMemory } from '../reply-memory.js';
import { Descriptors } from './descriptors.js';
import type { OnReply } from './exchange.js';
import { type LoopGauge, LoopWindow } from './loop-gauge.js';
import { LocalReader } from './reader.js';
import { isOverloaded, mainReads, usableCores, wantsThread, watchIdleCores } from './reader-scaling.js';
import type { ApiRoute } from './route.js';
import { ThreadReader } from './thread-reader.js';

const MAX_THREADS = 8;
/** One for the main thread, and one for the recorder, the dashboard and whatever else runs. */
const OTHER_CORES = 2;
/** What a thread's own event loop opens. */
const THREAD_DESCRIPTORS = 6;
/** Code that is not compiled yet makes the first moments of any run look busy. */
const WINDOW_MS = 500;
/** Many requests may be short of a descriptor at once, and one round serves them all. */
const DROP_IDLE_AFTER_MS = 10;
const MAIN: LoopGauge = { utilization: () => performance.eventLoopUtilization(), lateMs: 0, ticks: 0 };

/** The number of reader threads that the environment asks for, or `null` to leave it to the load. */
export function forcedThreads(env: NodeJS.ProcessEnv): number | null {
  const text = env.BENCHTOP_READER_THREADS ?? '';
  if (text === '') return null;
  if (/^\d$/.test(text) && Number(text) <= MAX_THREADS) return Number(text);
  throw new UsageError(`BENCHTOP_READER_THREADS takes a number from 0 to ${MAX_THREADS}. Mend it, or unset it.`);
}

/** Spreads requests over the main thread and as many others as the load calls for. A stream stays where it began. */
export class ReaderPool {
  /** All that were ever started, so that crashes cannot go on for ever. */
  readonly threads: ThreadReader[] = [];
  readonly descriptors = Descriptors.forThreads(1 + MAX_THREADS);
  private readonly memory = ReplyMemory.forThreads(1 + MAX_THREADS);
  private readonly local = new LocalReader(this.descriptors, this.memory, () => this.dropIdle());
  private readonly window = new LoopWindow();
  private rescaledMs = 0;
  private dropping = false;
  private mainReads = false;
  /** Only while it is crowded. */
  private idleCores: (() => number) | null = null;
  private maxThreads: number | null = null;
  private closed = false;

  constructor(private readonly forced: number | null) {}

  /** Starts any forced threads, so that they are up before the first request. */
  prepare(): void {
    while (this.threads.length < (this.forced ?? 0) && this.addThread());
  }

  send(sample: number, route: ApiRoute, json: string, done: OnReply): void {
    this.choose().send(sample, route, json, done);
    if (this.forced !== null) return;
    const atMs = nowMs();
    if (atMs - this.rescaledMs < WINDOW_MS) return;
    this.rescaledMs = atMs;
    this.rescale();
  }

  abort(sample: number): void {
    this.local.abort(sample);
    for (const thread of this.threads) thread.abort(sample);
  }

  chunks(sample: number): number | undefined {
    let chunks = this.local.chunks(sample);
    for (const thread of this.threads) chunks ??= thread.chunks(sample);
    return chunks;
  }

  dropIdle(): void {
    if (this.dropping || this.threads.length === 0) return;
    this.dropping = true;
    setTimeout(() => {
      this.dropping = false;
      for (const reader of [this.local, ...this.threads]) reader.dropIdle();
    }, DROP_IDLE_AFTER_MS);
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([this.local, ...this.threads].map((reader) => reader.close()));
  }

  /** The one with the fewest in flight. */
  private choose(): LocalReader | ThreadReader {
    this.prepare();
    let best: ThreadReader | null = null;
    for (const thread of this.threads) {
      const usable = thread.state === 'ready' || (thread.state === 'starting' && this.forced !== null);
      if (usable && (best === null || thread.size < best.size)) best = thread;
    }
    return best === null || (this.mainReads && this.local.exchanges.size < best.size) ? this.local : best;
  }

  private rescale(): void {
    const ready = this.threads.filter(({ state }) => state === 'ready');
    const loads = { main: this.window.read(MAIN).busy, threads: ready.map((each) => this.window.read(each).busy) };
    this.mainReads = ready.length > 0 && mainReads(loads);
    // It takes two crowded windows in a row, since the first only starts the watch on the cores.
    const idleCores = this.idleCores?.() ?? 0;
    this.idleCores = null;
    if (!isOverloaded(loads) || this.threads.some(({ state }) => state === 'starting')) return;
    this.maxThreads ??= Math.min(MAX_THREADS, usableCores() - OTHER_CORES);
    if (this.threads.length >= this.maxThreads) return;
    if (wantsThread(loads, idleCores)) this.addThread();
    else this.idleCores = watchIdleCores();
  }

  private addThread(): boolean {
    const number = this.threads.length + 1;
    const descriptors = new Descriptors(this.descriptors.cells, number);
    if (this.closed || !descriptors.take(THREAD_DESCRIPTORS)) return false;
    try {
      const memory = new ReplyMemory(this.memory.steps, number);
      this.threads.push(new ThreadReader(descriptors, memory, number, () => this.dropIdle()));
      return true;
    } catch {
      // The system allows no more threads, so those that run must do.
      descriptors.releaseAll();
      this.maxThreads = 0;
      return false;
    }
  }
}
