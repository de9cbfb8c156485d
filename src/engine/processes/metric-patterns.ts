import { type Context, createContext, Script } from 'node:vm';
import type { MetricPattern, MetricSeries } from '../protocol/metrics.js';

/** A pattern starts with this much CPU time, and can never save up more. */
const BUDGET_MS = 500;
/** A pattern earns CPU time by reading, so one that keeps up with 2 MB/s never runs out. */
const EARNED_MS_PER_CHARACTER = 1 / 2000;
const EARNED_MS_PER_BATCH = 10;

/** A number may be quoted, or printed as a tensor. Whatever follows it, such as a unit or a bracket, is ignored. */
const NUMBER =
  /^(?:tensor\(|np\.\w+\(|[\s'"[(])*([+-]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+)(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|[+-]?(?:nan|inf(?:inity)?)\b)/i;

const shared = new Map<string, BoundedPattern>();
let sandbox: { script: Script; context: Context } | null = null;

/** Matches a user's regular expression, and gives it up for good once it has used too much CPU time. */
export class BoundedPattern {
  readonly name: string;
  private readonly regex: RegExp;
  private budgetMs = BUDGET_MS;

  constructor({ name, regex }: MetricPattern) {
    this.name = name;
    this.regex = new RegExp(regex);
  }

  /** All jobs share a pattern's budget, so that a slow one costs its time only once. */
  static of(pattern: MetricPattern): BoundedPattern {
    const key = `${pattern.name}=${pattern.regex}`;
    const bounded = shared.get(key) ?? new BoundedPattern(pattern);
    shared.set(key, bounded);
    return bounded;
  }

  get isTooSlow(): boolean {
    return this.budgetMs <= 0;
  }

  /** Returns `null` if no line has a value. `length` is the total of the lines' lengths. */
  read(lines: readonly string[], length: number): MetricSeries | null {
    if (this.isTooSlow) return null;
    this.budgetMs = Math.min(BUDGET_MS, this.budgetMs + EARNED_MS_PER_BATCH + length * EARNED_MS_PER_CHARACTER);
    // The timeout runs on the wall clock, so on an overloaded machine it may fire with CPU time left.
    while (!this.isTooSlow) {
      const beforeMs = cpuMs();
      const series = withTimeout(BUDGET_MS, () => this.match(lines));
      this.budgetMs -= cpuMs() - beforeMs;
      if (series !== undefined) return series;
    }
    return null;
  }

  private match(lines: readonly string[]): MetricSeries | null {
    const series = emptySeries(this.name);
    for (const line of lines) {
      const found = this.regex.exec(line);
      if (found === null) continue;
      const captured = found.length === 1 ? found[0] : found.find((group, index) => index > 0 && group !== undefined);
      const written = NUMBER.exec(captured ?? '')?.[1];
      if (written !== undefined)
        addValue(series, Number(written.includes(',') ? written.replaceAll(',', '') : written));
    }
    return series.count + series.non_finite === 0 ? null : series;
  }
}

function emptySeries(name: string): MetricSeries {
  return { name, unit: null, dimensions: {}, count: 0, non_finite: 0, sum: 0, min: null, max: null, last: null };
}

function addValue(series: MetricSeries, value: number): void {
  series.last = Number.isFinite(value) ? value : null;
  if (series.last === null) {
    series.non_finite++;
    return;
  }
  series.count++;
  series.sum += value;
  series.min = Math.min(series.min ?? value, value);
  series.max = Math.max(series.max ?? value, value);
}

/**
 * Returns `undefined` if the task runs out of time or of stack. Only `vm` can interrupt a regular expression on the
 * thread that runs it.
 */
function withTimeout<Result>(timeoutMs: number, task: () => Result): Result | undefined {
  sandbox ??= { script: new Script('task()'), context: createContext() };
  sandbox.context.task = task;
  try {
    return sandbox.script.runInContext(sandbox.context, { timeout: timeoutMs });
  } catch {
    return undefined;
  } finally {
    sandbox.context.task = null;
  }
}

function cpuMs(): number {
  const { user, system } = process.cpuUsage();
  return (user + system) / 1000;
}
