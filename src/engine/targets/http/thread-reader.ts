import type { EventLoopUtilization } from 'node:perf_hooks';
import { Worker as Thread, type WorkerOptions } from 'node:worker_threads';
import { emptyReply } from '../../protocol/attempt.js';
import { clockOffsetMs, nowMs } from '../../util/clock.js';
import { messageOf } from '../../util/errors.js';
import { InFlightMap } from '../../util/in-flight-map.js';
import { entryPoint } from '../../util/package-files.js';
import { oneLine } from '../../util/text.js';
import type { ReplyMemory } from '../reply-memory.js';
import type { Descriptors } from './descriptors.js';
import type { OnReply } from './exchange.js';
import { type LoopGauge, READER_LOOPS } from './loop-gauge.js';
import type { ReaderEvent, ReaderRequest, ThreadStart } from './reader.js';
import type { ApiRoute } from './route.js';

const THREAD_OPTIONS: WorkerOptions = {
  execArgv: [],
  // A reader's allocations are mostly short-lived. The old generation must hold a few of the largest replies.
  resourceLimits: { maxYoungGenerationSizeMb: 6, maxOldGenerationSizeMb: 2048 },
  // Node would warn whenever the poller closes a descriptor that libc opened.
  trackUnmanagedFds: false,
};

/** Sends requests through a reader thread. If that thread dies, only its own requests fail. */
export class ThreadReader implements LoopGauge {
  state: 'starting' | 'ready' | 'gone' = 'starting';
  lateMs = 0;
  ticks = 0;
  readonly thread: Thread;
  private readonly open = new InFlightMap<{ done: OnReply; chunks: number }>();
  private readonly gone: Promise<void>;

  constructor(
    descriptors: Descriptors,
    memory: ReplyMemory,
    number: number,
    private readonly onShortage: () => void,
  ) {
    const workerData: ThreadStart = {
      clockOffsetMs: clockOffsetMs(),
      cells: descriptors.cells,
      memorySteps: memory.steps,
      number,
    };
    this.thread = new Thread(entryPoint('reader'), { workerData, ...THREAD_OPTIONS });
    let cause = 'it was ended';
    this.thread.on('message', (event: ReaderEvent) => this.receive(event));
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

  send(sample: number, route: ApiRoute, json: string, done: OnReply): void {
    this.post({ type: 'send', sample, route, json });
    this.open.set(sample, { done, chunks: 0 });
  }

  abort(sample: number): void {
    if (this.open.has(sample)) this.post({ type: 'abort', sample });
  }

  chunks(sample: number): number | undefined {
    return this.open.get(sample)?.chunks;
  }

  dropIdle(): void {
    this.post({ type: 'drop-idle' });
  }

  close(): Promise<void> {
    this.post({ type: 'close' });
    return this.gone;
  }

  private post(request: ReaderRequest): void {
    this.thread.postMessage(request);
  }

  private receive(event: ReaderEvent): void {
    if (event.type === 'ended') {
      for (const [sample, reply, resentLate] of event.replies) {
        const each = this.open.get(sample);
        this.open.delete(sample);
        each?.done(reply, resentLate);
      }
    } else if (event.type === 'tick') {
      this.lateMs += event.lateMs;
      this.ticks++;
      for (let at = 0; at < event.chunks.length; at += 2) {
        const each = this.open.get(event.chunks[at] as number);
        if (each) each.chunks = event.chunks[at + 1] as number;
      }
    } else if (event.type === 'out-of-descriptors') this.onShortage();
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
    for (const [sample, { done }] of [...this.open]) {
      this.open.delete(sample);
      done(emptyReply(nowMs(), error), false);
    }
  }
}
