import type { Warning } from '../protocol/report.js';
import { formatInteger, formatPercent, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { type Lengths, missOf, type StageEvidence } from './stage-evidence.js';
import { makeWarning, worstOf } from './warning-text.js';

const WARM_SHARE = 0.2;
const FEWEST_BUFFERED = 3;

export function lengthWarnings({ stages }: Evidence): Warning[] {
  const text = worstOf(
    stages,
    ({ lengths }) => missOf(lengths),
    ({ lengths }) => describeLengths(lengths),
  );
  return text === null ? [] : [makeWarning('output_length_differs', 'Replies differ from the length asked for.', text)];
}

export function bufferWarnings({ stages }: Evidence): Warning[] {
  const text = worstOf(
    stages,
    ({ streams: { count, buffered } }) => (buffered >= FEWEST_BUFFERED && buffered > count / 2 ? buffered / count : 0),
    ({ streams }) =>
      `${formatInteger(streams.buffered)} of ${formatInteger(streams.count)} streams came in one piece after a wait.`,
  );
  if (text === null) return [];
  const advice = 'A proxy may be buffering them: turn that off, or use the address of the server itself.';
  return [
    makeWarning('chunks_buffered', 'Chunks came all at once, so TTFT reads high, and TPOT and ITL low.', text, advice),
  ];
}

/** Prompts that the server did not have to read, though nobody asked for that. */
export function cacheWarnings({ stages, workload }: Evidence): Warning[] {
  if (workload?.shares_prefixes) return [];
  const tell = (key: 'cached' | 'repeated', what: string): string | null =>
    worstOf(
      stages,
      ({ input }: StageEvidence) =>
        input[key] > 0 && input[key] >= WARM_SHARE * input.total ? input[key] / input.total : 0,
      ({ input }) =>
        `${formatPercent((100 * input[key]) / input.total)} of ${pluralize(input.total, 'input token')} ${what}.`,
    );
  const cached = tell('cached', 'came from it');
  const advice = 'Use prompts that it has not seen, or turn the cache off.';
  if (cached !== null)
    return [makeWarning('warm_cache', "The server's prefix cache was warm, so TTFT reads low.", cached, advice)];
  const repeated = tell(
    'repeated',
    `were repeats, since the dataset has ${pluralize(workload?.cycle_rows ?? 0, 'row')}`,
  );
  if (repeated === null) return [];
  return [
    makeWarning('warm_cache', "Prompts were repeated, so the server's prefix cache may be warm.", repeated, advice),
  ];
}

function describeLengths({ compared, shorter, longer, furthest }: Lengths): string {
  const ways = [shorter > 0 && `${formatInteger(shorter)} shorter`, longer > 0 && `${formatInteger(longer)} longer`];
  const causes = [shorter > 0 && 'not honour ignore_eos, or run out of context', longer > 0 && 'ignore max_tokens'];
  const example =
    furthest &&
    `Sample ${furthest.sample} had ${pluralize(furthest.got, 'token')}, not ${formatInteger(furthest.asked)}. `;
  return (
    `there were ${ways.filter(Boolean).join(' and ')}, of ${formatInteger(compared)}. ` +
    `${example ?? ''}The server may ${causes.filter(Boolean).join(', or ')}.`
  );
}
