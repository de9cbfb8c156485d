import type { EventLoopUtilization } from 'node:perf_hooks';
import { Worker as Thread } from 'node:worker_threads';
import { emptyReply } from '../../protocol/attempt.js';
import { clockOffsetMs, nowMs } from '../../util/clock.js';
import { messageOf } from '../../util/errors.js';
import { entryPoint } from '../../util/package-files.js';
import { oneLine } from '../../util/text.js';
import type { ReplyMemory } from '../reply-memory.js';
import type { Descriptors } from './descriptors.js';
import type { Done } from './exchange.js';
import { type LoopGauge, READER_LOOPS } from './loop-gauge.js';
import type { Reader } from './reader.js';
import type { ReaderEvent, ReaderRequest, ThreadStart } from './reader-messages.js';
import type { ApiRoute } from './route.js';

/** Little that a reader allocates lives long. The old generation must hold a few replies of the largest size. */
const HEAP = { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 2048 };

/** Has a thread of its own send and read. If that thread dies, its samples fail and no others. */
export class ThreadReader implements Reader, LoopGauge {
  state: 'starting' | 'ready' | 'gone' = 'starting';
  lateMs = 0;
  ticks = 0;
  readonly thread: Thread;
  private readonly open = new Map<number, { done: Done; chunks: number }>();
  private readonly gone: Promise<void>;

  constructor(
    descriptors: Descriptors,
    memory: ReplyMemory,
    number: number,
    private readonly short: () => void,
  ) {
    const workerData: ThreadStart = {
      clockOffsetMs: clockOffsetMs(),
      cells: descriptors.cells,
      memorySteps: memory.steps,
      number,
    };
    this.thread = new Thread(entryPoint('reader'), { workerData, execArgv: [], resourceLimits: HEAP });
    let cause = 'it was ended';
    this.thread.on('message', (news: ReaderEvent) => this.hear(news));
    this.thread.on('error', (error) => {
      cause = oneLine(messageOf(error));
    });
    this.gone = new Promise((resolve) =>
      this.thread.once('exit', () => {
        descriptors.releaseAll();
        memory.releaseAll();
        this.failAll(cause);
        resolve();
      }),
    );
  }

  get size(): number {
    return this.open.size;
  }

  utilization(): EventLoopUtilization {
    return this.thread.performance.eventLoopUtilization();
  }

  send(sample: number, route: ApiRoute, json: string, done: Done): void {
    this.tell({ type: 'send', sample, route, json });
    this.open.set(sample, { done, chunks: 0 });
  }

  abort(sample: number): void {
    if (this.open.has(sample)) this.tell({ type: 'abort', sample });
  }

  chunks(sample: number): number | undefined {
    return this.open.get(sample)?.chunks;
  }

  dropIdle(): void {
    this.tell({ type: 'drop-idle' });
  }

  close(): Promise<void> {
    this.tell({ type: 'close' });
    return this.gone;
  }

  private tell(order: ReaderRequest): void {
    this.thread.postMessage(order);
  }

  private hear(news: ReaderEvent): void {
    if (news.type === 'ended') {
      for (const [sample, reply, resentLate] of news.endings) {
        const each = this.open.get(sample);
        this.open.delete(sample);
        each?.done(reply, resentLate);
      }
    } else if (news.type === 'tick') {
      this.lateMs += news.lateMs;
      this.ticks++;
      for (let at = 0; at < news.chunks.length; at += 2) {
        const each = this.open.get(news.chunks[at] as number);
        if (each) each.chunks = news.chunks[at + 1] as number;
      }
    } else if (news.type === 'short') this.short();
    else {
      this.state = 'ready';
      READER_LOOPS.add(this);
    }
  }

  private failAll(cause: string): void {
    this.state = 'gone';
    READER_LOOPS.delete(this);
    const error = {
      kind: 'client_limit',
      message: `benchtop, not the server, lost a thread that reads replies: ${cause}`,
    };
    const lost = [...this.open.values()];
    this.open.clear();
    for (const { done } of lost) done(emptyReply(nowMs(), error), false);
  }
}
