import { stripVTControlCharacters } from 'node:util';
import { MAX_SERIES, MetricTable } from '../metrics/worker-metrics.js';
import type { MetricBatch, MetricSeries, SampleMetric } from '../protocol/metrics.js';
import { monotonicMs } from '../util/clock.js';
import { oneLine } from '../util/text.js';
import { CauseFinder } from './cause-finder.js';
import type { Lines } from './lines.js';
import type { TreeExit } from './messages.js';
import { parseMetricLine, parsePidLine } from './worker-lines.js';

const LAST_LINES = 12;
const MAX_NOTES = 10;
const BATCH_MS = 250;
const BATCH_SAMPLES = 5000;
const MAX_WAITING_SAMPLES = 50_000;
const METRICS_TAG = '[METRICS]';

export type OutputSummary = Pick<TreeExit, 'lastLines' | 'cause' | 'causeIsBuried' | 'gpuOutOfMemory'>;

export interface LineEvents {
  ready(): void;
  pid(pid: number): void;
  metrics(batch: MetricBatch): void;
  /** While this is true, metrics are accumulated instead of sent. */
  isBackedUp(): boolean;
  note(text: string): void;
}

/** Finds the ready line, the `[METRICS]` and `[PID]` lines and the fatal error in a tree's output. */
export class LineWatcher {
  private recent: string[] = [];
  private readonly causes = new CauseFinder();
  private table = new MetricTable();
  private samples: SampleMetric[] = [];
  private timer: NodeJS.Timeout | null = null;
  private notes = 0;

  constructor(
    private readyLine: string | null,
    private readonly events: LineEvents,
  ) {}

  watch({ written, shown, unfinished }: Lines): void {
    const { readyLine } = this;
    if (
      readyLine !== null &&
      [...written, unfinished].some((line) => stripVTControlCharacters(line).includes(readyLine))
    ) {
      this.readyLine = null;
      this.events.ready();
    }
    this.recent = [...this.recent, ...shown.slice(-LAST_LINES).map((line) => line.slice(0, 4000))].slice(-LAST_LINES);
    this.causes.watch(shown, monotonicMs());
    for (const line of written) {
      if (line.includes(METRICS_TAG)) this.takeMetric(stripVTControlCharacters(line));
      const pid = line.includes('[PID]') ? parsePidLine(line) : null;
      if (pid !== null) this.events.pid(pid);
    }
  }

  addSeries(series: MetricSeries, samples: number[] = []): void {
    const { name, last: value } = series;
    if (!this.table.add(series))
      this.note(`skipped the metric ${oneLine(name)}: there are already ${MAX_SERIES} series`);
    if (this.samples.length < MAX_WAITING_SAMPLES)
      this.samples.push(...samples.map((sample) => ({ sample, name, value })));
    else this.note(`left the metric ${oneLine(name)} out of its samples: metrics come faster than they are recorded`);
    this.schedule(this.samples.length >= BATCH_SAMPLES);
  }

  finish(diedMs: number = monotonicMs()): OutputSummary {
    this.flush();
    const { referred, ...found } = this.causes.finish(diedMs);
    const lastLines = this.recent.map((line) => oneLine(line, 500)).filter((line) => line !== '');
    const shown = lastLines.some((line) => line.includes(found.cause?.text ?? ''));
    return { ...found, lastLines, causeIsBuried: found.cause !== null && (referred || !shown) };
  }

  private takeMetric(line: string): void {
    const metric = parseMetricLine(line.slice(line.indexOf(METRICS_TAG) + METRICS_TAG.length));
    if (metric === null) {
      this.note(
        `skipped a malformed metrics line, which should be like loss:0.42 after its tag: ${oneLine(line, 200)}`,
      );
      return;
    }
    this.addSeries(metric.series, metric.samples);
  }

  private schedule(due: boolean): void {
    if (due && !this.events.isBackedUp()) this.flush();
    else
      this.timer ??= setTimeout(() => {
        this.timer = null;
        this.schedule(true);
      }, BATCH_MS);
  }

  private note(text: string): void {
    if (++this.notes <= MAX_NOTES)
      this.events.note(this.notes < MAX_NOTES ? text : `${text} (further notes are left out)`);
  }

  private flush(): void {
    if (this.timer !== null) clearTimeout(this.timer);
    this.timer = null;
    const series = this.table.list();
    if (series.length > 0) this.events.metrics({ series, samples: this.samples });
    this.table = new MetricTable();
    this.samples = [];
  }
}
