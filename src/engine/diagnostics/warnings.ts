import type { Figures, Warning } from '../protocol/report.js';
import { pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { fewSamplesWarnings } from './few-samples.js';
import { gpuWarnings, wasShared } from './gpu-warnings.js';
import { backlogWarnings, clientWarnings } from './load-warnings.js';
import { replyWarnings } from './reply-warnings.js';
import { slowReplicaWarnings } from './slow-replica.js';
import { cacheWarnings } from './warm-cache.js';

/** Combines the warnings `given` during a session with those that its evidence shows. Only a live one has `nowMs`. */
export function warningsOf(given: readonly Warning[], evidence: Evidence, nowMs?: number): Warning[] {
  const { stages, interruptions, capabilities } = evidence;
  const frozen = stages.reduce((sum, { counts }) => sum + counts.frozen, 0);
  const found = [
    ...(stages.length === 0 ? [] : interruptions.warnings(frozen, stages.length > 1, capabilities.noun, nowMs)),
    ...clientWarnings(evidence),
    ...backlogWarnings(evidence),
    ...gpuWarnings(evidence),
    ...(capabilities.processPerSample ? [] : slowReplicaWarnings(stages)),
    ...replyWarnings(evidence),
    ...cacheWarnings(stages, evidence.workload),
    ...fewSamplesWarnings(evidence, nowMs === undefined),
  ];
  // A measured warning replaces the one given at the start. One that names no GPU may be about any of the workers'.
  const isReplaced = ({ code, gpu }: Warning): boolean =>
    found.some((warning) => warning.code === code) &&
    (code !== 'gpu_in_use' ||
      (gpu === undefined ? [...evidence.workerGpus] : [gpu]).every((id) => wasShared(evidence, id)));
  const distinct = new Map(given.map((warning) => [warning.message, warning]));
  return [...[...distinct.values()].filter((warning) => !isReplaced(warning)), ...found];
}

/** These warnings need the final token counts, so only the report has them. */
export function tokenWarnings({ tokens }: Figures, emptyReplies: number, given: readonly Warning[]): Warning[] {
  const warnings: Warning[] = [];
  if (tokens.source === 'chunks' && !given.some(({ code }) => code === 'tokenizer_not_loaded')) {
    warnings.push({
      code: 'tokens_from_chunks',
      message:
        'The replies had no token counts, so chunks were counted instead. Pass --tokenizer PATH for exact counts.',
    });
  }
  if (emptyReplies > 0)
    warnings.push({
      code: 'empty_replies',
      message: `${pluralize(emptyReplies, 'request')} completed with no generated text. Find their prompts in outputs.jsonl, and check the model's chat template and stop sequences.`,
    });
  return warnings;
}
