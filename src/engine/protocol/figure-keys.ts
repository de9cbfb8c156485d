export const STATISTICS = ['mean', 'p50', 'p90', 'p95', 'p99'] as const;
export const TIMING_NAMES = { ttft: 'TTFT', tpot: 'TPOT', itl: 'ITL', latency: 'latency' };
const RATES = {
  samples_per_s: 'samples/s',
  output_tokens_per_s: 'output tokens/s',
  inputs_per_s: 'inputs/s',
  input_tokens_per_s: 'input tokens/s',
  goodput_per_s: 'goodput/s',
};

export type Timing = keyof typeof TIMING_NAMES;
export type Statistic = (typeof STATISTICS)[number];
/** Names a metric that sessions or configurations can be compared by. */
export type FigureKey = keyof typeof RATES | `${Timing}_ms.${Statistic}` | 'error_rate';

/** These are all the metrics, in the order of a comparison's table. */
export const FIGURE_KEYS: readonly FigureKey[] = [
  ...(Object.keys(RATES) as FigureKey[]),
  ...(Object.keys(TIMING_NAMES) as Timing[]).flatMap((timing) =>
    STATISTICS.map((each): FigureKey => `${timing}_ms.${each}`),
  ),
  'error_rate',
];

export interface FigureChange {
  figure: FigureKey;
  a: number | null;
  b: number | null;
  /** The change is B / A - 1. For the error rate, the change and the interval are B - A. */
  change: number | null;
  interval: [number, number] | null;
  /** `no_interval` means that one side is a saved summary, which has no samples. */
  verdict:
    | 'better'
    | 'worse'
    | 'no_clear_change'
    | 'not_comparable'
    | 'too_few_samples'
    | 'never_settled'
    | 'no_interval';
  /** If there were too few samples, each run needs about this many. */
  samples_needed: number | null;
}

export function higherIsBetter(figure: FigureKey): figure is keyof typeof RATES {
  return figure in RATES;
}

export function figureName(figure: FigureKey, noun: string): string {
  if (figure === 'samples_per_s') return `${noun}s/s`;
  if (higherIsBetter(figure)) return RATES[figure];
  const [timing, statistic] = figure.split('_ms.');
  return figure === 'error_rate' ? 'error rate' : `${TIMING_NAMES[timing as Timing]} ${statistic}`;
}

/** These are the metrics' names in flags, apart from the timings. */
export const FLAG_NAMES = new Map<string, FigureKey>([
  ['throughput', 'samples_per_s'],
  ['goodput', 'goodput_per_s'],
  ['output-tokens', 'output_tokens_per_s'],
  ['input-tokens', 'input_tokens_per_s'],
  ['error-rate', 'error_rate'],
]);

/** Reads a metric's name in a flag, such as `throughput` or `ttft.p99`, or its JSON key. A bare timing means its p50. */
export function figureNamed(written: string): FigureKey | undefined {
  const name = written.trim().toLowerCase();
  const [, timing, statistic = 'p50'] = /^(ttft|tpot|itl|latency|e2e)(?:_ms)?(?:\.(\w+))?$/.exec(name) ?? [];
  if (timing === undefined)
    return FLAG_NAMES.get(name.replace('_', '-')) ?? (Object.hasOwn(RATES, name) ? (name as FigureKey) : undefined);
  const known = STATISTICS.find((each) => each === statistic.replace('median', 'p50'));
  return known && `${timing === 'e2e' ? 'latency' : (timing as Timing)}_ms.${known}`;
}

/** What `--rank` names. Rates count per GPU. */
export type RankMetric = FigureKey | 'tokens_per_user' | 'cost';
