import type { StageFigures, Warning } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import { formatDuration, formatInteger, pluralize } from '../util/format.js';
import { makeWarning } from './warning-text.js';

/** Misses come in bursts when a queue forms, so a stage that allows fewer than this may just have been lucky. */
const MISSES = 10;
/** At 10% above the capacity, the wait takes this many times a bound to reach that bound. */
const BOUNDS = 10;

/**
 * `answer` is the stage at the highest rate that met the SLO. A queue starts empty, so a short stage looks too good.
 */
export function shortSearchWarnings(answer: StageFigures | undefined, slo: Slo | null, noun: string): Warning[] {
  if (answer?.load.mode !== 'rate' || slo === null) return [];
  const { load, samples, stage } = answer;
  const shares = slo.bounds.map(({ statistic }) => (typeof statistic === 'number' ? statistic / 100 : 0));
  const strictest = Math.max(answer.slo?.required_attainment ?? 0, ...shares.filter((share) => share < 1));
  const byChance = load.arrival === 'constant' ? 0 : MISSES / (1 - strictest);
  const waits = slo.bounds.filter(({ figure }) => figure === 'ttft' || figure === 'latency');
  const tightestMs = waits.length === 0 ? 0 : Math.min(...waits.map(({ limit_ms }) => limit_ms));
  const needed = Math.round(Math.max(byChance, (BOUNDS * tightestMs * load.rate) / 1000));
  if (samples.issued >= needed) return [];
  return [
    makeWarning(
      'short_search',
      'The highest load may read too high, because short steps miss the queues of a long run.',
      `Stage ${stage} met the SLO with ${pluralize(samples.issued, noun)}; a reliable result needs about ${formatInteger(needed)}.`,
      `To check it, run --rate ${load.rate} for ${formatDuration(1000 * Math.ceil(needed / load.rate))} or more.`,
    ),
  ];
}
