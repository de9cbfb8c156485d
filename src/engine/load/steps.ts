import type { Load } from '../protocol/report.js';
import { asList, asNumber, kind } from '../util/values.js';

/** A search ends when the highest load that met the SLO is this close to the lowest that missed it. */
const PRECISION = 1.05;
/** After so many steps with the same verdict, the end of the range is tried. */
const STREAK = 3;
/** How many times as long as the others a step is that confirms an answer. */
export const LONG_STEP = 4;

export type LoadKnob = 'concurrency' | 'rate';

export interface Sweep {
  knob: LoadKnob;
  levels: number[];
}

export interface Search {
  knob: LoadKnob;
  low: number;
  high: number;
  /** Short steps flatter a rate, so the answer must hold for a long one. */
  confirm?: boolean;
}

export type Steps = Sweep | Search;

export interface Step {
  level: number;
  long?: boolean;
}

/** A step that has run to its end, or was skipped. */
export interface StepResult extends Step {
  /** Its last stage. */
  stage: number;
  /** `null` without an SLO. */
  met: boolean | null;
  /** It steers a search, but is run again before it may be part of the answer. */
  skipped?: boolean;
}

interface Bracket {
  met: StepResult | null;
  missed: StepResult | null;
}

export const sweepLevels = kind<Sweep>('the form concurrency=1,2,4 or rate=5,10,20', (value) => readLevels(value, ','));

export const searchRange = kind<Search>('the form rate=1..200 or concurrency=1..64, with the lower first', (value) => {
  const { knob, levels: [low, high, another] = [] } = readLevels(value, '..') ?? {};
  return knob && low && high && low < high && another === undefined ? { knob, low, high } : undefined;
});

/** The step after these, or `null` if there is none. */
export function nextStep(steps: Steps, results: readonly StepResult[]): Step | null {
  if ('levels' in steps) {
    const level = steps.levels[results.length];
    return level === undefined ? null : { level };
  }
  const { met, missed } = bracket(results);
  const longSteps = results.filter(({ long }) => long).length;
  const level =
    longSteps > 0 && missed !== null && !met?.long
      ? backOff(steps, missed.level, longSteps)
      : narrow(steps, { met, missed }, results.length);
  if (level !== null) return { level, long: longSteps > 0 };
  const skipped = [met, missed].find((each) => each?.skipped);
  if (skipped) return { level: skipped.level, long: longSteps > 0 };
  return steps.confirm && met !== null && !met.long ? { level: met.level, long: true } : null;
}

export function nextLevel(steps: Steps, results: readonly StepResult[]): number | null {
  return nextStep(steps, results)?.level ?? null;
}

/** How many steps there are in all. For a search, it is an estimate. */
export function countSteps(steps: Steps, results: readonly StepResult[]): number {
  if ('levels' in steps) return steps.levels.length;
  const next = nextStep(steps, results);
  if (next === null || next.long) return results.length + (next ? 1 : 0);
  const { met, missed } = bracket(results);
  const [low, high] = [met?.level ?? steps.low, missed?.level ?? steps.high];
  const byRatio = Math.log(high / low) / Math.log(PRECISION);
  const halvings = Math.log2(steps.knob === 'rate' ? byRatio : Math.min(byRatio, high - low));
  return results.length + Math.max(1, Math.ceil(halvings)) + (steps.confirm ? 1 : 0);
}

/** The lowest load that missed the SLO, and the highest below it that met it. A load's last step speaks for it. */
export function bracket(results: readonly StepResult[]): Bracket {
  const rising = [...new Map(results.map((each) => [each.level, each])).values()].sort((a, b) => a.level - b.level);
  const missed = rising.find(({ met }) => !met) ?? null;
  const below = rising.filter(({ level }) => level < (missed?.level ?? Number.POSITIVE_INFINITY));
  return { met: below.findLast(({ long }) => long) ?? below.at(-1) ?? null, missed };
}

/** The same kind of load at another level. */
export function loadAt(load: Load, level: number): Load {
  return load.mode === 'rate' ? { ...load, rate: level } : { mode: 'concurrency', concurrency: level };
}

/** What can be turned up or down of a load, if anything. */
export function levelOf(load: Load): { knob: LoadKnob; value: number } | null {
  if (load.mode === 'rate') return { knob: 'rate', value: load.rate };
  return load.mode === 'concurrency' ? { knob: 'concurrency', value: load.concurrency } : null;
}

function narrow(search: Search, { met, missed }: Bracket, tried: number): number | null {
  const [low, high] = [met?.level ?? search.low, missed?.level ?? search.high];
  const close = isClose(search, low, high);
  if (close || tried >= STREAK) {
    if (met === null) return high > low ? low : null;
    if (missed === null) return low < high ? high : null;
  }
  if (close) return null;
  const middle = Math.sqrt(low * high);
  return search.knob === 'rate'
    ? Number(middle.toPrecision(3))
    : Math.min(high - 1, Math.max(low + 1, Math.round(middle)));
}

/** The rate to try after long steps have all missed. It is seldom far, but if it is, the strides double. */
function backOff({ low }: Search, missed: number, misses: number): number | null {
  if (missed <= low) return null;
  const rate = missed / PRECISION ** (2 ** Math.max(0, misses - STREAK));
  // Rounded up, so that a rate one stride down is close enough to end the search.
  const unit = 10 ** (Math.floor(Math.log10(rate)) - 2);
  return Math.max(low, Number((Math.ceil(rate / unit) * unit).toPrecision(3)));
}

function isClose({ knob }: Search, low: number, high: number): boolean {
  return high <= low * PRECISION || (knob === 'concurrency' && high - low <= 1);
}

function readLevels(value: unknown, separator: string): Sweep | undefined {
  const [, knob, list = ''] =
    /^\s*(concurrency|rate)\s*=(.*)$/.exec(asList(value)?.join(',').toLowerCase() ?? '') ?? [];
  if (knob !== 'concurrency' && knob !== 'rate') return undefined;
  const levels = list.split(separator).map((each) => asNumber(each) ?? 0);
  return levels.every((level) => level > 0 && (knob === 'rate' || Number.isSafeInteger(level)))
    ? { knob, levels }
    : undefined;
}
