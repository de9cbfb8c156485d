import { GPU_OUT_OF_MEMORY } from '../../processes/error-lines.js';
import type { SampleError } from '../../protocol/attempt.js';
import { MAX_DEPTH } from '../../util/json-depth.js';
import { oneLine } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import { parseJson, TOO_DEEP, tokenCount } from '../json.js';
import type { End, ReplyPart } from '../resident/reply.js';

/** Reads one line from a worker. A blank one is `null`, and a bad one throws with a clause. */
export function parseLine(bytes: Buffer): { id: number; part: ReplyPart } | null {
  const line = bytes.toString();
  if (line.trim() === '') return null;
  const bad = (flaw: string): Error => new Error(`it sent a line ${flaw}: ${oneLine(line, 120)}`);
  const message = parseJson(line);
  if (message === TOO_DEEP) throw bad(`that is nested over ${MAX_DEPTH} levels deep`);
  if (!isRecord(message)) throw bad('that is not a JSON object');
  const { id, chunk = null, error = null } = message;
  if (typeof id !== 'number') throw bad('without the number of a sample as its "id"');
  if (chunk !== null && typeof chunk !== 'string') throw bad('whose "chunk" is not a string');
  const end = error !== null ? { error: workerError(error) } : chunk === null ? endOf(message) : null;
  return { id, part: { bytes: bytes.length, chunk: chunk === null ? null : Buffer.from(chunk), end } };
}

function endOf({ output = null, input_tokens, output_tokens }: Record<string, unknown>): End {
  return {
    output: output === null ? undefined : Buffer.from(asText(output)),
    inputTokens: tokenCount(input_tokens) ?? undefined,
    outputTokens: tokenCount(output_tokens) ?? undefined,
  };
}

function workerError(error: unknown): SampleError {
  const text = asText(error);
  // A whole traceback has its cause at the end.
  const cause = text.startsWith('Traceback') ? text.slice(text.trimEnd().lastIndexOf('\n') + 1) : text;
  return {
    kind: GPU_OUT_OF_MEMORY.test(text) ? 'cuda_oom' : 'worker_error',
    message: oneLine(cause, 500) || 'the worker gave no message',
  };
}

function asText(value: unknown): string {
  return typeof value === 'string' ? value : JSON.stringify(value);
}
