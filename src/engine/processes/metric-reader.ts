import { stripVTControlCharacters } from 'node:util';
import type { MetricPattern, MetricSeries } from '../protocol/metrics.js';
import { type Lines, MAX_LINE_LENGTH } from './lines.js';
import { BoundedPattern } from './metric-patterns.js';

/** Each bounded match starts a watchdog thread, so lines are matched in batches. */
const BATCH_MS = 200;
const BATCH_LENGTH = 256 * 1024;

interface MetricEvents {
  series(series: MetricSeries): void;
  /** The pattern of this metric is no longer used. */
  tooSlow(name: string): void;
}

/** A frame of a progress bar that was taken before its line ended, and its place in the batch that got it. */
interface OpenFrame {
  text: string;
  batch: string[];
  index: number;
}

/** Reads the values of `--metric` from a job's lines. */
export class MetricReader {
  private patterns: BoundedPattern[];
  private readonly openFrames = new Map<string, OpenFrame>();
  private batch: string[] = [];
  private length = 0;
  private timer: NodeJS.Timeout | null = null;

  constructor(
    patterns: readonly MetricPattern[],
    private readonly events: MetricEvents,
  ) {
    this.patterns = patterns.map(BoundedPattern.of).filter(({ isTooSlow }) => !isTooSlow);
  }

  watch(stream: string, { written, unfinished, redrawn }: Lines): void {
    if (this.patterns.length === 0) return;
    const open = this.openFrames.get(stream);
    this.openFrames.delete(stream);
    const isTaken = open !== undefined && open.text === plain(written[0] ?? unfinished);
    if (isTaken && written.length === 0) {
      this.openFrames.set(stream, open);
      return;
    }
    // The frame has grown, so a chunk had cut it short.
    if (open !== undefined && !isTaken) open.batch[open.index] = '';
    for (const line of isTaken ? written.slice(1) : written) this.add(plain(line));
    if (this.length >= BATCH_LENGTH) this.flush();
    // A bar's frame ends only when the next is drawn. Any other unfinished line may still lack digits.
    const isFrame = redrawn || (open !== undefined && written.length === 0);
    if (isFrame && unfinished !== '') {
      const text = plain(unfinished);
      this.openFrames.set(stream, { text, batch: this.batch, index: this.batch.length });
      this.add(text);
    }
    if (this.batch.length > 0) this.timer ??= setTimeout(() => this.flush(), BATCH_MS);
  }

  flush(): void {
    if (this.timer !== null) clearTimeout(this.timer);
    this.timer = null;
    if (this.batch.length === 0) return;
    for (const pattern of this.patterns) {
      const series = pattern.read(this.batch, this.length);
      if (series !== null) this.events.series(series);
      if (pattern.isTooSlow) this.events.tooSlow(pattern.name);
    }
    this.patterns = this.patterns.filter(({ isTooSlow }) => !isTooSlow);
    this.batch = [];
    this.length = 0;
  }

  private add(line: string): void {
    this.batch.push(line);
    this.length += line.length + 1;
  }
}

function plain(line: string): string {
  const text = line.length > MAX_LINE_LENGTH ? line.slice(0, MAX_LINE_LENGTH) : line;
  return text.includes('\x1b') ? stripVTControlCharacters(text) : text;
}
