import { Moments } from '../metrics/moments.js';
import type { EndedSample } from '../protocol/attempt.js';
import type { Load } from '../protocol/load.js';
import type { Warning } from '../protocol/report.js';
import { formatLatency, formatNumber, pluralize } from '../util/format.js';
import { checkStages } from './warning-text.js';

const MIN_SAMPLES = 20;
const MIN_RATIO = 1.5;
/** The difference must be this many standard errors. Neighbouring requests are correlated, so it is set high. */
const MIN_STANDARD_ERRORS = 5;
/** A smaller difference in latency can come from how the client's machine schedules its processes. */
const MIN_EXTRA_MS = 25;
/** A replica whose prompts are this much longer, or whose replies are this much shorter, has harder work. */
const HARDER_RATIO = 1.25;

/** These hold logarithms, so that their means are geometric and a few outliers do not move them. */
type Speed = Record<'perToken' | 'latency' | 'input' | 'output', Moments>;

interface SlowReplica {
  worker: string;
  samples: number;
  ratio: number;
  latencyMs: number;
  typicalMs: number;
}

/** Compares the workers of one stage by their latency per output token. */
export class ReplicaSpeeds {
  private readonly workers = new Map<string, Speed>();

  add({ worker, sent_ms, ended_ms, input_tokens, output_tokens }: EndedSample): void {
    if (sent_ms === null || ended_ms === null || ended_ms <= sent_ms) return;
    const speed = this.workers.get(worker) ?? {
      perToken: new Moments(),
      latency: new Moments(),
      input: new Moments(),
      output: new Moments(),
    };
    this.workers.set(worker, speed);
    const [latency, output] = [Math.log(ended_ms - sent_ms), Math.log(output_tokens || 1)];
    speed.perToken.add(latency - output);
    speed.latency.add(latency);
    speed.output.add(output);
    speed.input.add(Math.log(input_tokens || 1));
  }

  /** Returns the slowest worker, if it is clearly slower than the median of the others. */
  slowest(): SlowReplica | null {
    const [first, ...others] = [...this.workers]
      .filter(([, { perToken }]) => perToken.count >= MIN_SAMPLES)
      .sort(([, a], [, b]) => b.perToken.mean - a.perToken.mean);
    const [, typical] = others[Math.floor((others.length - 1) / 2)] ?? [];
    if (first === undefined || typical === undefined) return null;
    const [worker, slow] = first;
    const ratioOf = (key: keyof Speed): number => Math.exp(slow[key].mean - typical[key].mean);
    const error = Math.hypot(slow.perToken.standardError, typical.perToken.standardError);
    const ratio = ratioOf('perToken');
    const [latencyMs, typicalMs] = [Math.exp(slow.latency.mean), Math.exp(typical.latency.mean)];
    const isClear = ratio >= MIN_RATIO && Math.log(ratio) >= MIN_STANDARD_ERRORS * error;
    const worksHarder = ratioOf('input') > HARDER_RATIO || 1 / ratioOf('output') > HARDER_RATIO;
    if (!isClear || worksHarder || latencyMs - typicalMs < MIN_EXTRA_MS) return null;
    return { worker, samples: slow.perToken.count, ratio, latencyMs, typicalMs };
  }
}

export function slowReplicaWarnings(stages: { stage: number; load: Load; speeds: ReplicaSpeeds }[]): Warning[] {
  return checkStages(
    stages.map(({ stage, load, speeds }) => ({ stage, load, slow: speeds.slowest() })),
    {
      code: 'slow_replica',
      headline: 'One replica is much slower than the rest.',
      severity: ({ slow }) => slow?.ratio ?? 0,
      evidence: ({ slow }) => (slow === null ? '' : describe(slow)),
      advice: "Check its GPU, its settings and its other clients. --group-by worker shows each replica's metrics.",
    },
  );
}

function describe({ worker, samples, ratio, latencyMs, typicalMs }: SlowReplica): string {
  return `worker ${worker} was ${formatNumber(ratio)} times as slow over ${pluralize(samples, 'request')}, with a typical latency of ${formatLatency(latencyMs)} against ${formatLatency(typicalMs)}.`;
}
