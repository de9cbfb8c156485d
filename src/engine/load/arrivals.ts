import type { Dataset } from '../protocol/dataset.js';
import { isClosedLoop, type Load } from '../protocol/load.js';
import type { LengthPlan } from '../protocol/plan.js';
import { seededRandom } from '../util/random.js';

/** This many random gaps come within about 1% of their mean without scaling. */
const MOST_FITTED = 10_000;

/** With `fitted`, random gaps are scaled so that each group of that many has exactly the rate's mean. */
export type PacedLoad = Load & { fitted?: number };

/** When samples are due, in milliseconds of issuing time. Each is planned from the start, so lateness never adds up. */
export class Arrivals {
  /** When the next sample is due. It is `null` in a closed loop, and infinite once a schedule has ended. */
  nextMs: number | null;
  taken = 0;
  private readonly random: () => number;
  private gaps: number[] = [];

  constructor(
    private readonly load: PacedLoad,
    seed: number,
    stage: number,
    private readonly schedule?: Iterator<number>,
  ) {
    this.nextMs = isClosedLoop(load) ? null : this.scheduled();
    this.random = seededRandom(seed, `arrivals ${stage}`);
  }

  /** Each arrival time belongs to one sample, as in a trace, so a retry takes none of them. */
  get perSample(): boolean {
    return this.schedule !== undefined;
  }

  take(): void {
    const { load } = this;
    this.taken++;
    if (this.perSample) this.nextMs = this.scheduled();
    if (this.perSample || load.mode !== 'rate') return;
    const meanGapMs = 1000 / load.rate;
    if (load.arrival === 'constant') this.nextMs = this.taken * meanGapMs;
    else this.nextMs = (this.nextMs ?? 0) + this.nextGap(load.arrival === 'gamma' ? load.burstiness : 1) * meanGapMs;
  }

  private nextGap(shape: number): number {
    const { fitted } = this.load;
    if (fitted === undefined) return this.gap(shape);
    if (this.gaps.length === 0) {
      const drawn = Array.from({ length: fitted }, () => this.gap(shape));
      const mean = drawn.reduce((sum, gap) => sum + gap) / fitted;
      this.gaps = drawn.map((gap) => (mean > 0 ? gap / mean : 1));
    }
    return this.gaps.pop() ?? 1;
  }

  /** Draws a gap with a mean of 1. A gamma shape of 1 gives Poisson arrivals. */
  private gap(shape: number): number {
    return shape === 1 ? -Math.log(1 - this.random()) : gamma(shape, this.random) / shape;
  }

  private scheduled(): number {
    const next = this.schedule?.next() ?? { value: 0, done: false };
    return next.done ? Number.POSITIVE_INFINITY : next.value;
  }
}

/** A step is known by its rate, so it must send that rate: 200 Poisson arrivals are often 10% off. */
export function fitTo(load: Load, length: LengthPlan, samplesPerArrival = 1, issued = 0): PacedLoad {
  if (load.mode !== 'rate') return load;
  const within = (ms: number): number => Math.round((load.rate * ms) / 1000);
  const samples = (length.samples ?? length.min_samples ?? 0) - issued;
  const wanted = Math.max(Math.ceil(samples / samplesPerArrival), within(length.min_duration_ms ?? 0));
  const count = Math.min(wanted, within(length.max_duration_ms ?? Number.POSITIVE_INFINITY), MOST_FITTED);
  return { ...load, fitted: Math.max(1, count) };
}

/** Yields the times of a trace from the sample `first` on, which is due at once. `firstRow` has the trace's first row. */
export function* replayTimes(dataset: Dataset, first: number, speed: number, firstRow = 0): Generator<number> {
  const dueMs = (sample: number): number => dataset.dueMs?.(sample) ?? 0;
  for (let sample = first; sample < firstRow + dataset.size; sample++) yield (dueMs(sample) - dueMs(first)) / speed;
}

/** Marsaglia and Tsang's method. */
function gamma(shape: number, random: () => number): number {
  if (shape < 1) return gamma(shape + 1, random) * (1 - random()) ** (1 / shape);
  const scale = shape - 1 / 3;
  for (;;) {
    const normal = Math.sqrt(-2 * Math.log(1 - random())) * Math.cos(2 * Math.PI * random());
    const cube = (1 + normal / Math.sqrt(9 * scale)) ** 3;
    if (cube > 0 && Math.log(1 - random()) < normal ** 2 / 2 + scale * (1 - cube + Math.log(cube))) return scale * cube;
  }
}
