import { isClosedLoop, type Level } from './load-level.js';
import { loadName, type Pair, rampAlike } from './stages.js';

/** Behind long replies, a growing queue shows in TTFT well before it does in latency. */
const TIMINGS = ['latency_ms', 'ttft_ms'] as const;
/** A queue that is merely busy also grows for a while, but seldom to this many times the other run's p99. */
const FAR_ABOVE = { latency_ms: 2, ttft_ms: 5 };

type RisingTiming = (typeof TIMINGS)[number];

/** Lists the timings that rose throughout a level. `partner` decides whether the ramp is left out. */
export function risingTimings(level: Level, partner: Level): RisingTiming[] {
  const estimates = level.estimates(rampAlike(level, partner));
  return TIMINGS.filter((timing) => estimates.get(`${timing}.mean`)?.rising);
}

/** Says whether a rising timing took B so far above A that no interval is needed. */
export function roseFarAbove(a: Level, b: Level, limit: number): boolean {
  return [...risingTimings(a, b), ...risingTimings(b, a)].some(
    (timing) =>
      (b.figures[timing].p90 ?? 0) >
      FAR_ABOVE[timing] * (1 + limit) * (a.figures[timing].p99 ?? Number.POSITIVE_INFINITY),
  );
}

/** Describes the first closed loop whose timings kept rising, which its verdicts do not show. */
export function closedLoopRise(pairs: Pair[]): string | null {
  for (const [a, b] of pairs) {
    if (!a || !b) continue;
    const sides = [
      { name: 'A', level: a, partner: b },
      { name: 'B', level: b, partner: a },
    ].filter(({ level, partner }) => isClosedLoop(level.load) && risingTimings(level, partner).length > 0);
    if (sides[0] === undefined) continue;
    return (
      `At ${loadName(sides[0].level.load)}, timings more than doubled from the start to the end of ` +
      `${sides.map(({ name }) => name).join(' and ')}, which widens the intervals. ` +
      'The run may be too short, the server may have slowed, or later samples may be longer. Run for longer, with --shuffle for a dataset.'
    );
  }
  return null;
}
