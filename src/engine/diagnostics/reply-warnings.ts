import type { MergeCounts } from '../metrics/timestamp-stats.js';
import type { Warning } from '../protocol/report.js';
import { formatInteger, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import type { TokenChecks } from './token-checks.js';
import { checkStages } from './warning-text.js';

const MIN_BUFFERED = 3;
/** Fewer merged chunks than this share leave the percentiles up to p99 as they are, and one late read can cause a few. */
const MERGED = { share: 0.01, minCount: 20 };

export function replyWarnings({ stages }: Evidence): Warning[] {
  return [
    ...checkStages(stages, {
      code: 'output_length_differs',
      headline: 'Replies differ from the requested length.',
      severity: ({ lengths }) => lengths.worstMissTokens,
      evidence: ({ lengths }) => lengths.describe(),
      advice: 'Check that the server supports ignore_eos and max_tokens, and has enough context.',
    }),
    ...checkStages(stages, {
      code: 'input_length_differs',
      headline: 'The server seems to have truncated prompts, so TTFT reads low.',
      severity: ({ tokenChecks }) => tokenChecks.truncated.prompts,
      evidence: ({ tokenChecks }) => describeTruncation(tokenChecks),
      advice: "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or send shorter prompts.",
    }),
    ...checkStages(stages, {
      code: 'tokens_hidden',
      headline: 'The server hid tokens, so TPOT may read too low.',
      severity: ({ tokenChecks }) => tokenChecks.hidden.tokens,
      evidence: ({ tokenChecks: { hidden, samples } }) =>
        `${formatInteger(hidden.replies)} of ${formatInteger(samples)} replies never streamed at least ${formatInteger(hidden.tokens)} of the ${formatInteger(hidden.outputTokens)} tokens that the server counted.`,
      advice:
        "These replies miss any SLO on TPOT. Turn off the server's reasoning or tool-call parser, or bound latency instead.",
    }),
    ...checkStages(stages, {
      code: 'chunks_buffered',
      headline: 'Chunks arrived all at once, so TTFT reads high, and TPOT and ITL read low.',
      severity: ({ streams: { count, buffered } }) =>
        buffered >= MIN_BUFFERED && buffered > count / 2 ? buffered / count : 0,
      evidence: ({ streams }) =>
        `${formatInteger(streams.buffered)} of ${formatInteger(streams.count)} streams came in one piece after a wait.`,
      advice: 'If a proxy buffers them, turn that off, or connect to the server directly.',
    }),
    ...checkStages(stages, {
      code: 'chunks_merged',
      headline: 'benchtop read some chunks too late, so TTFT may read high, TPOT low, and ITL uneven.',
      severity: ({ timestamps: { chunks, firstChunks } }) => Math.max(mergedShare(chunks), mergedShare(firstChunks)),
      evidence: ({ timestamps: { chunks, firstChunks } }) =>
        `${formatInteger(chunks.merged)} of ${pluralize(chunks.count, 'chunk')} got the time of a later one, including the first chunk in ${formatInteger(firstChunks.merged)} of ${pluralize(firstChunks.count, 'stream')}.`,
      advice: 'Latency is not affected. Give benchtop more CPU.',
    }),
  ];
}

function describeTruncation({ truncated: { prompts, worst }, samples }: TokenChecks): string {
  const example = `Request ${worst.sample} had at least ${formatInteger(worst.sent)} tokens, and the server counted ${formatInteger(worst.counted)}.`;
  return `${formatInteger(prompts)} of ${formatInteger(samples)} prompts were counted short. ${example}`;
}

function mergedShare({ count, merged }: MergeCounts): number {
  return merged >= MERGED.minCount && merged > MERGED.share * count ? merged / count : 0;
}
