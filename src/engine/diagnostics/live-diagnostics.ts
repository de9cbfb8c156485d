import { fewestTokensIn } from '../metrics/prompt-length.js';
import { type Attempt, endedSampleOf } from '../protocol/attempt.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { EventSink, Observation, SessionEvent, Workload } from '../protocol/events.js';
import type { Inspect } from '../protocol/inspect.js';
import type { MetricBatch } from '../protocol/metrics.js';
import type { Plan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { nowMs } from '../util/clock.js';
import { Evidence } from './evidence.js';
import { warningsOf } from './warnings.js';

/** Collects evidence from everything that a session stores, so that warnings can be shown while it runs. */
export class LiveDiagnostics implements EventSink {
  private readonly evidence = new Evidence();

  constructor(private readonly store: EventSink) {}

  get behind(): boolean {
    return this.store.behind;
  }

  readonly inspect: Inspect = (query) => this.store.inspect(query);

  readonly jobs: EventSink['jobs'] = (jobs) => this.store.jobs(jobs);

  warnings(given: readonly Warning[]): Warning[] {
    return warningsOf(given, this.evidence, nowMs());
  }

  attempt(attempt: Attempt): void {
    this.store.attempt(attempt);
    if (attempt.end === null) return;
    const sample = endedSampleOf(attempt, attempt.end);
    this.evidence.addSample(Object.assign(sample, { fewest_input_tokens: fewestTokensIn(attempt.input) }));
  }

  event(event: SessionEvent, atMs: number = nowMs()): void {
    this.store.event(event, atMs);
    this.evidence.addEvent({ atMs, event });
  }

  metrics(worker: string, batch: MetricBatch): void {
    this.store.metrics(worker, batch);
  }

  observe(observation: Observation): void {
    this.store.observe(observation);
    this.evidence.observe(observation);
  }
}

export function workloadOf({ target, data, load, job_output, conversations, group_by }: Plan): Workload {
  return {
    target: target.kind,
    shares_prefixes: data.prefix_tokens > 0 || load.mode === 'replay' || data.traced || conversations !== undefined,
    cycle_rows: CAPABILITIES[target.kind].takesPrompts && data.file !== null ? data.rows : null,
    metrics: job_output?.metrics.map(({ name }) => name),
    group_by,
  };
}
