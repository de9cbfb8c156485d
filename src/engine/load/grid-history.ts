import { byMerit } from '../metrics/ranking.js';
import type { SessionEvent } from '../protocol/events.js';
import type { RankMetric } from '../protocol/figure-keys.js';
import type { StepResult } from '../protocol/load.js';
import type { ConfigPoint, ConfigResult, MaxLoad } from '../protocol/report.js';

interface ConfigHistory extends Pick<ConfigPoint, 'outcome' | 'ready_s' | 'failure'> {
  /** Its steps that have ended. */
  results: StepResult[];
  /** The rows of the dataset that they took. */
  rowsUsed: number;
  /** Their stages, as the engine measured them while it ran. */
  measured: ConfigResult[];
  /** The stages that have begun and still count. The last ones may belong to a step that has not ended. */
  stages: number[];
}

/** Follows a grid's events. The engine, `continue` and the report all learn from this what has become of a configuration. */
export class GridHistory {
  private readonly configs = new Map<number, ConfigHistory>();

  constructor(events: Iterable<SessionEvent> = []) {
    for (const event of events) this.add(event);
  }

  of(config: number): ConfigHistory {
    const history = this.configs.get(config) ?? notStarted();
    this.configs.set(config, history);
    return history;
  }

  add(event: SessionEvent): void {
    if (!('config' in event) || event.config === undefined) return;
    const history = this.of(event.config);
    if (event.type === 'config-started') {
      // A failed configuration starts afresh. Any other keeps the steps that have ended, and runs the next from its start.
      if (history.outcome === 'failed') Object.assign(history, notStarted());
      history.stages = history.stages.filter((stage) => stage <= (history.results.at(-1)?.stage ?? -1));
      history.outcome = 'unfinished';
    } else if (event.type === 'config-ready') history.ready_s = event.ready_s;
    else if (event.type === 'config-ended') Object.assign(history, { outcome: event.outcome, failure: event.failure });
    else if (event.type === 'stage') history.stages.push(event.stage);
    else {
      history.results.push(event.result);
      history.rowsUsed = event.rows_used ?? 0;
      history.measured.push(...(event.measured ?? []).filter(({ stage }) => !isCutShort(event.result, stage)));
    }
  }

  /** Lists the configurations that are still to run. */
  pending(count: number, retriesFailed: boolean): number[] {
    const outcomes = ['not_started', 'unfinished', ...(retriesFailed ? ['failed'] : [])];
    return Array.from({ length: count }, (_, config) => config).filter((each) =>
      outcomes.includes(this.of(each).outcome),
    );
  }
}

/** Chooses the stage that stands for a configuration: the highest load that a search or a ramp found, or else its best. */
export function representative(stages: ConfigResult[], found: MaxLoad | null, metric: RankMetric): ConfigResult | null {
  const candidates = stages.filter(
    ({ stage, met }) => found === null || (found.stage === null ? !met : stage === found.stage),
  );
  return candidates.sort(byMerit(metric))[0] ?? null;
}

function isCutShort(result: StepResult, stage: number): boolean {
  return result.skipped === true && result.stage === stage;
}

function notStarted(): ConfigHistory {
  return { outcome: 'not_started', ready_s: null, failure: null, results: [], rowsUsed: 0, measured: [], stages: [] };
}
