import type { SampleError } from '../../protocol/attempt.js';
import type { TorchServePlan } from '../../protocol/plan.js';
import { oneLine } from '../../util/text.js';
import type { Readiness } from '../../workers/endpoint.js';
import type { ReplyPart } from '../resident/reply.js';
import type { Frame, Prediction } from './frame-reader.js';

const HANDLER_FAILED = 503;
/** The worker returns this code for a MemoryError, and for any exception that mentions CUDA. */
const OUT_OF_RESOURCES = 507;

export function partOf(frame: Frame, prediction: Prediction, worker: string): Omit<ReplyPart, 'bytes'> {
  const { status, reason, more, body } = prediction;
  if (frame.code >= 400) return { chunk: null, end: { error: raised(frame, worker) } };
  if (status >= 400) {
    const message = oneLine(reason) || oneLine(body.toString()) || 'the handler gave no reason';
    return { chunk: null, end: { error: { kind: `status_${status}`, message } } };
  }
  return more === null ? { chunk: null, end: { output: body } } : { chunk: body, end: more ? null : {} };
}

export function loadOutcome(outcome: Frame | string, { folder, handler }: TorchServePlan, worker: string): Readiness {
  const code = typeof outcome === 'string' ? null : outcome.code;
  if (code === 200) return { state: 'ready' };
  const cause = typeof outcome === 'string' ? outcome : `it answered ${code}, "${oneLine(outcome.message)}"`;
  const advice =
    code === OUT_OF_RESOURCES
      ? 'That is a lack of memory or a CUDA error: check that the model fits, and that its GPU is free.'
      : `Check that ${handler} is in that folder, and that what it imports is installed. A failed import is the log's first traceback, not its last.`;
  return {
    state: 'unusable',
    summary: `Worker ${worker} could not load ${folder}: ${cause}.`,
    advice: `${advice}\nRead its whole log: benchtop logs --worker ${worker}`,
  };
}

function raised({ code, message }: Frame, worker: string): SampleError {
  const answer = `${code} "${oneLine(message)}"`;
  const log = `the cause is in: benchtop logs --worker ${worker}`;
  if (code === OUT_OF_RESOURCES)
    return { kind: 'out_of_resources', message: `${answer}, a lack of memory or a CUDA error; ${log}` };
  return { kind: code === HANDLER_FAILED ? 'worker_error' : `status_${code}`, message: `${answer}; ${log}` };
}
