import type { Warning } from '../protocol/report.js';
import { formatInteger } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { makeWarning, worstOf } from './warning-text.js';

export function hiddenTokenWarnings({ stages }: Evidence): Warning[] {
  const text = worstOf(
    stages,
    ({ tokenChecks }) => tokenChecks.hidden.tokens,
    ({ tokenChecks: { hidden, samples } }) =>
      `in ${formatInteger(hidden.replies)} of ${formatInteger(samples)} replies, at least ${formatInteger(hidden.tokens)} of the ` +
      `${formatInteger(hidden.outputTokens)} tokens that the server counted were never streamed.`,
  );
  if (text === null) return [];
  const advice =
    "These replies miss any SLO on TPOT. Turn off the server's reasoning or tool-call parser, or bound latency instead.";
  return [makeWarning('tokens_hidden', 'The server hid tokens, so TPOT may read too low.', text, advice)];
}

export function truncationWarnings({ stages }: Evidence): Warning[] {
  const text = worstOf(
    stages,
    ({ tokenChecks }) => tokenChecks.truncated.prompts,
    ({ tokenChecks: { truncated, samples } }) =>
      `${formatInteger(truncated.prompts)} of ${formatInteger(samples)} prompts were counted short. Request ${truncated.worst.sample} had ` +
      `at least ${formatInteger(truncated.worst.sent)} tokens, and the server counted ${formatInteger(truncated.worst.counted)}.`,
  );
  if (text === null) return [];
  const advice = "Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or send shorter prompts.";
  return [
    makeWarning('input_length_differs', 'The server seems to have truncated prompts, so TTFT reads low.', text, advice),
  ];
}
