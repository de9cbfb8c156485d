import type { Search, Step, StepResult } from '../protocol/load.js';
import { roundToDigits } from '../util/format.js';

/** A search ends when the highest load that met the SLO is this close to the lowest that missed it. */
const PRECISION = 1.05;
/** After this many steps with the same verdict, the end of the range is tried. */
const STREAK = 3;

interface Bracket {
  met: StepResult | null;
  missed: StepResult | null;
}

export function nextSearchStep(steps: Search, results: readonly StepResult[]): Step | null {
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

export function estimateSearchSteps(steps: Search, results: readonly StepResult[]): number {
  const next = nextSearchStep(steps, results);
  if (next === null || next.long) return results.length + (next ? 1 : 0);
  const { met, missed } = bracket(results);
  const [low, high] = [met?.level ?? steps.low, missed?.level ?? steps.high];
  const byRatio = Math.log(high / low) / Math.log(PRECISION);
  const halvings = Math.log2(steps.knob === 'rate' ? byRatio : Math.min(byRatio, high - low));
  return results.length + Math.max(1, Math.ceil(halvings)) + (steps.confirm ? 1 : 0);
}

/** Returns the lowest load that missed the SLO, and the highest below it that met it. The last step at a load decides. */
export function bracket(results: readonly StepResult[]): Bracket {
  const rising = [...new Map(results.map((each) => [each.level, each])).values()].sort((a, b) => a.level - b.level);
  const missed = rising.find(({ met }) => !met) ?? null;
  const below = rising.filter(({ level }) => level < (missed?.level ?? Number.POSITIVE_INFINITY));
  return { met: below.findLast(({ long }) => long) ?? below.at(-1) ?? null, missed };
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
  return search.knob === 'rate' ? roundToDigits(middle, 3) : Math.min(high - 1, Math.max(low + 1, Math.round(middle)));
}

/** Returns the rate to try after long steps have all missed. After a few misses, each stride doubles. */
function backOff({ low }: Search, missed: number, misses: number): number | null {
  if (missed <= low) return null;
  const rate = missed / PRECISION ** (2 ** Math.max(0, misses - STREAK));
  // Rounded up, so that a rate one stride down is close enough to end the search.
  const unit = 10 ** (Math.floor(Math.log10(rate)) - 2);
  return Math.max(low, roundToDigits(Math.ceil(rate / unit) * unit, 3));
}

function isClose({ knob }: Search, low: number, high: number): boolean {
  return high <= low * PRECISION || (knob === 'concurrency' && high - low <= 1);
}
