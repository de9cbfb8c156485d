import type { Figures, Warning } from '../protocol/report.js';
import { pluralize } from '../util/format.js';
import { backlogWarnings } from './backlog.js';
import { clientWarnings } from './client-warnings.js';
import type { Evidence } from './evidence.js';
import { fewSamplesWarnings } from './few-samples.js';
import { gpuWarnings } from './gpu-warnings.js';
import { bufferWarnings, cacheWarnings, lengthWarnings } from './reply-warnings.js';
import { hiddenTokenWarnings, truncationWarnings } from './token-warnings.js';

/**
 * The warnings that were given along the way, and those that the evidence gives now. `nowMs` is for a session that
 * still runs.
 */
export function warningsOf(given: readonly Warning[], evidence: Evidence, nowMs?: number): Warning[] {
  const { stages } = evidence;
  const frozen = stages.reduce((sum, { counts }) => sum + counts.frozen, 0);
  const found = [
    ...(stages.length === 0 ? [] : evidence.interruptions.warnings({ frozen, staged: stages.length > 1 }, nowMs)),
    ...clientWarnings(evidence),
    ...backlogWarnings(evidence),
    ...gpuWarnings(evidence),
    ...lengthWarnings(evidence),
    ...truncationWarnings(evidence),
    ...hiddenTokenWarnings(evidence),
    ...bufferWarnings(evidence),
    ...cacheWarnings(evidence),
    ...fewSamplesWarnings(evidence, nowMs === undefined),
  ];
  // What was measured on a card takes the place of what was feared for it at the start.
  const topics = new Set(found.map(topicOf));
  const distinct = new Map(given.map((warning) => [warning.message, warning]));
  return [...[...distinct.values()].filter((warning) => !topics.has(topicOf(warning))), ...found];
}

/** What only the final counts of tokens can tell. */
export function tokenWarnings({ tokens }: Figures, emptyReplies: number, given: readonly Warning[]): Warning[] {
  const warnings: Warning[] = [];
  if (tokens.source === 'chunks' && !given.some(({ code }) => code === 'tokenizer_not_loaded')) {
    warnings.push({
      code: 'tokens_from_chunks',
      message: 'No token counts came with the replies, so chunks were counted. A chunk may hold several.',
    });
  }
  if (emptyReplies > 0)
    warnings.push({
      code: 'empty_replies',
      message: `${pluralize(emptyReplies, 'sample')} completed with no generated text.`,
    });
  return warnings;
}

function topicOf({ code, message }: Warning): string {
  return `${code} ${/^GPU \d+/.exec(message)?.[0] ?? ''}`;
}
