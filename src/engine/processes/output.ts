import { Socket } from 'node:net';
import { LogFile } from '../logs/writer.js';
import { oneLine } from '../util/text.js';
import { ActivityMeter } from './activity-meter.js';
import { MAX_OPEN_INDEXES } from './descriptor-budget.js';
import { type LineEvents, LineWatcher, type OutputSummary } from './line-watcher.js';
import { LineSplitter } from './lines.js';
import type { LogRelay } from './log-relay.js';
import type { SpawnSpec, TreeExit } from './messages.js';
import { MetricReader } from './metric-reader.js';

/** A surviving process may hold a pipe open for ever, so draining has a limit. */
const DRAIN_MS = 3000;
/** V8 would let 64 MiB of used buffers pile up. Collecting the guardian's small heap is quick. */
const COLLECT_BYTES = 16 * 1024 * 1024;

let uncollectedBytes = 0;

export type StreamName = 'stdout' | 'stderr';

export interface OutputEvents extends Omit<LineEvents, 'note'> {
  activity(percent: number | null): void;
  slowPattern(name: string): void;
}

/** Reads a tree's stdout and stderr, and passes them to its log and to everything that watches them. */
export class Output {
  private readonly log: LogFile | LogRelay | null;
  private readonly watcher: LineWatcher;
  private readonly metrics: MetricReader;
  private readonly activity: ActivityMeter | undefined;
  private readonly captures: Record<StreamName, Capture>;
  private lastError: string | null = null;
  private readonly pipes: Socket[] = [];
  private readonly closed: Promise<unknown>[] = [];

  constructor(
    { log, heading, readyLine = null, keepBytes, watch }: SpawnSpec,
    events: OutputEvents,
    relay: LogRelay | null = null,
  ) {
    this.log = log === null ? relay : new LogFile(log, MAX_OPEN_INDEXES);
    if (heading) this.log?.note(heading);
    this.watcher = new LineWatcher(readyLine, { ...events, note: (text) => this.log?.note(text) });
    this.metrics = new MetricReader(watch?.metrics ?? [], {
      series: (series) => this.watcher.addSeries(series),
      tooSlow: events.slowPattern,
    });
    this.activity = watch && new ActivityMeter(watch.reportsAllOutput, events.activity);
    this.captures = { stdout: new Capture(keepBytes?.stdout ?? 0), stderr: new Capture(keepBytes?.stderr ?? 0) };
  }

  read(name: StreamName, fd: number): void {
    const pipe = new Socket({ fd, readable: true, writable: false });
    const splitter = new LineSplitter();
    const watch = (chunk: Buffer): void => {
      const lines = splitter.push(chunk);
      if (name === 'stderr')
        this.lastError = lines.shown.findLast((line) => /[\p{L}\p{N}]/u.test(line)) ?? this.lastError;
      this.watcher.watch(lines);
      this.metrics.watch(name, lines);
    };
    pipe.on('data', (chunk: Buffer) => {
      this.log?.write(chunk, name, pipe);
      this.captures[name].push(chunk);
      this.activity?.watch(chunk);
      watch(chunk);
      collectGarbageAfter(chunk);
    });
    pipe.on('error', () => undefined);
    pipe.on('close', () => watch(Buffer.from('\n')));
    this.closed.push(new Promise((resolve) => pipe.on('close', resolve)));
    this.pipes.push(pipe);
  }

  async finish(diedMs: number): Promise<OutputSummary & Pick<TreeExit, 'lastError' | StreamName>> {
    const deadline = setTimeout(() => {
      for (const pipe of this.pipes) pipe.destroy();
    }, DRAIN_MS);
    await Promise.all(this.closed);
    clearTimeout(deadline);
    this.activity?.stop();
    this.metrics.flush();
    await this.log?.close();
    return {
      ...this.watcher.finish(diedMs),
      lastError: this.lastError && oneLine(this.lastError, 500),
      stdout: this.captures.stdout.text(),
      stderr: this.captures.stderr.text(),
    };
  }
}

function collectGarbageAfter(chunk: Buffer): void {
  uncollectedBytes += chunk.length;
  if (uncollectedBytes < COLLECT_BYTES) return;
  uncollectedBytes = 0;
  globalThis.gc?.();
}

/** Keeps the end of a stream. */
class Capture {
  private chunks: Buffer[] = [];
  private keptBytes = 0;
  private totalBytes = 0;

  constructor(private readonly limitBytes: number) {}

  push(chunk: Buffer): void {
    if (this.limitBytes === 0) return;
    this.totalBytes += chunk.length;
    this.keptBytes += chunk.length;
    this.chunks.push(chunk);
    if (this.keptBytes <= 2 * this.limitBytes) return;
    this.chunks = [Buffer.from(this.tail())];
    this.keptBytes = this.limitBytes;
  }

  text(): string {
    const droppedBytes = this.totalBytes - this.limitBytes;
    const text = this.tail().toString();
    return droppedBytes > 0
      ? `[benchtop] the first ${droppedBytes} bytes are left out\n${text.replace(/^\uFFFD+/, '')}`
      : text;
  }

  private tail(): Buffer {
    return Buffer.concat(this.chunks).subarray(-this.limitBytes);
  }
}
