import type { ResumeState } from '../load/sample-queue.js';
import type { Attempt } from '../protocol/attempt.js';
import type { SessionObserver } from '../protocol/events.js';
import type { MetricBatch, MetricPattern } from '../protocol/metrics.js';
import type { Warning } from '../protocol/report.js';
import { pluralize } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { makeWarning } from './warning-text.js';

/** Finds the patterns of `--metric` that give no values. */
export class MetricCheck implements SessionObserver {
  private readonly unmatched: Map<string, string>;
  private completed: number;
  private lastCompleted: number | null = null;

  constructor(
    patterns: readonly MetricPattern[],
    resumed: ResumeState | null,
    private readonly warn: (warning: Warning) => void,
  ) {
    this.unmatched = new Map(patterns.map(({ name, regex }) => [name, regex]));
    for (const name of resumed?.metricNames ?? []) this.unmatched.delete(name);
    this.completed = resumed?.counts.completed ?? 0;
  }

  attempt({ sample, end }: Attempt): void {
    if (end?.status !== 'completed' || sample < 0) return;
    this.completed++;
    this.lastCompleted = sample;
  }

  metrics(_worker: string, { series }: MetricBatch): void {
    for (const { name } of series) this.unmatched.delete(name);
  }

  tooSlow(name: string): void {
    this.unmatched.delete(name);
    this.warn(
      makeWarning(
        'metric_too_slow',
        `The pattern of --metric ${name} was too slow, so it is no longer read, and its values may be old or missing.`,
        'Start the pattern with fixed text, and avoid nested repeats such as (a+)+ and a leading .*',
      ),
    );
  }

  /** These warnings hold only until a job prints the metric, so they are recorded when the session ends. */
  warnings(): Warning[] {
    if (this.lastCompleted === null) return [];
    return Array.from(this.unmatched, ([name, regex]) =>
      makeWarning(
        'metric_unmatched',
        unmatchedHeadline(name),
        `${pluralize(this.completed, 'job')} completed, and the pattern is:\n  ${oneLine(regex, 80)}\n` +
          `The first group, or else the whole match, must be the number. Compare it with: benchtop logs --sample ${this.lastCompleted}`,
      ),
    );
  }
}

/** Each run of a session records its own warning about a metric. Only the last holds, and none once the metric is found. */
export function withoutOutdatedMetricWarnings(given: Warning[], found: readonly { name: string }[]): Warning[] {
  const headlineOf = ({ message }: Warning): string | undefined => message.split('\n', 1)[0];
  const latest = new Map(given.map((warning) => [headlineOf(warning), warning]));
  for (const { name } of found) latest.delete(unmatchedHeadline(name));
  return given.filter((warning) => warning.code !== 'metric_unmatched' || latest.get(headlineOf(warning)) === warning);
}

function unmatchedHeadline(name: string): string {
  return `--metric ${name} has found no number in any job's output.`;
}
