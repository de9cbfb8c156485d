import type { SampleError } from '../../protocol/attempt.js';
import { MAX_DEPTH } from '../../util/json-exact.js';
import { oneLine } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import { parseJson, serverMessage } from '../json.js';
import { errorIn } from './openai-reply.js';

export const NESTED_TOO_DEEP: SampleError = {
  kind: 'reply_too_large',
  message: `the reply's JSON is nested over ${MAX_DEPTH} levels deep`,
};

export function streamError(text: string): SampleError {
  return { kind: 'stream_error', message: serverMessage(text) || 'an error event' };
}

/** Some llama.cpp versions send errors in an `error:` field, and other servers send them as bare JSON. */
export function strayError(line: string): SampleError | null {
  if (line.startsWith('error:')) return streamError(line.slice('error:'.length).trim());
  const body = line.startsWith('{') ? parseJson(line) : null;
  return isRecord(body) && errorIn(body) !== null ? streamError(line.trim()) : null;
}

/** `expected` is what the API replies with, such as "a completion". */
export function unexpectedReply(expected: string, text: string): SampleError {
  return { kind: 'bad_response', message: `the reply is not ${expected}: "${oneLine(text, 200)}"` };
}
