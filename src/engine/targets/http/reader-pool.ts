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
/** The main thread needs one core, and the store, the dashboard and other programs share another. */
const OTHER_CORES = 2;
/** A thread needs these for its event loop and its poller. */
const THREAD_DESCRIPTORS = 9;
/** Shorter windows would make every start look busy, before the JIT has compiled the code. */
const WINDOW_MS = 500;
/** Many requests may be short of a descriptor at once, and one round serves them all. */
const DROP_IDLE_AFTER_MS = 10;
const MAIN: LoopGauge = { utilization: () => performance.eventLoopUtilization(), lateMs: 0, ticks: 0 };

export function forcedThreads(env: NodeJS.ProcessEnv): number | null {
  const text = env.BENCHTOP_READER_THREADS ?? '';
  if (text === '') return null;
  if (/^\d$/.test(text) && Number(text) <= MAX_THREADS) return Number(text);
  throw new UsageError(`BENCHTOP_READER_THREADS takes a number from 0 to ${MAX_THREADS}. Fix it, or unset it.`);
}

/** Spreads requests over the main thread and as many reader threads as the load needs. */
export class ReaderPool {
  /** Dead threads stay listed, which limits how often crashed ones are replaced. */
  readonly threads: ThreadReader[] = [];
  readonly descriptors = Descriptors.forThreads(1 + MAX_THREADS);
  private readonly memory = ReplyMemory.forThreads(1 + MAX_THREADS);
  private readonly local = new LocalReader(this.descriptors, this.memory, () => this.dropIdle());
  private readonly window = new LoopWindow();
  private rescaledMs = 0;
  private dropping = false;
  private mainReads = false;
  private idleCores: (() => number) | null = null;
  private maxThreads: number | null = null;
  private closed = false;

  constructor(private readonly forced: number | null) {}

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
    // A thread is added after two overloaded windows, since the first only starts measuring idle cores.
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
      // The system allows no more threads.
      descriptors.releaseAll();
      this.maxThreads = 0;
      return false;
    }
  }
}
