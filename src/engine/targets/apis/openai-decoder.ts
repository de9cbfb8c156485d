import type { SampleError } from '../../protocol/attempt.js';
import { isRecord } from '../../util/values.js';
import { parseJson, TOO_DEEP } from '../json.js';
import type { DecodedReply, ReplyDecoder } from './api-adapter.js';
import { EventShape } from './event-shape.js';
import { Completion } from './openai-reply.js';
import { NESTED_TOO_DEEP, strayError, streamError, unexpectedReply } from './reply-errors.js';

/** Some servers put a count or a random field in every event, so no shape ever matches twice. */
const MAX_UNMATCHED_SHAPES = 3;

/** Reads the events or the body of an OpenAI-style reply into its `Completion`. */
export class OpenAiDecoder extends Completion implements ReplyDecoder {
  readonly readStrayLine = strayError;
  private shape: EventShape | null = null;
  private unmatchedShapes = 0;

  readEvent(name: string | undefined, data: string, atMs: number, mayBeCut: boolean): SampleError | 'done' | null {
    const text = data.trim();
    if (name === 'error') return streamError(text);
    if (text === '[DONE]') return 'done';
    // An event with another name, such as a heartbeat, may hold anything.
    return text === '' ? null : this.readJson(text, atMs, (name ?? 'message') === 'message' && !mayBeCut);
  }

  readRawEvent(bytes: Buffer, start: number, end: number, atMs: number): number {
    const { shape } = this;
    const stop = shape === null ? -1 : shape.take(bytes, start, end);
    if (stop < 0) return stop;
    this.addChunk(atMs);
    if (shape?.isNearlyFull) this.drainShape();
    this.unmatchedShapes = 0;
    return stop;
  }

  readBody(json: string): SampleError | null {
    return this.readJson(json, null, true);
  }

  unexpected(text: string): SampleError {
    return unexpectedReply('a completion', text);
  }

  truncated(): SampleError {
    this.drainShape();
    const repeats = /(.{1,32}?)\1{27}$/s.test(this.output.slice(-1024));
    const hint = repeats ? ' while the model repeated itself; Ollama ends a reply after 30 repeats of a token' : '';
    return { kind: 'truncated', message: `the stream ended with neither a finish reason nor [DONE]${hint}` };
  }

  result(streamed: boolean): DecodedReply {
    this.drainShape();
    return this.decoded(streamed);
  }

  private readJson(json: string, atMs: number | null, strict: boolean): SampleError | null {
    const body = parseJson(json);
    if (body === TOO_DEEP) return NESTED_TOO_DEEP;
    if (!isRecord(body)) return strict ? this.unexpected(json) : null;
    this.drainShape();
    const chunksBefore = this.chunkMs.length;
    const message = this.take(body, atMs);
    if (message !== null) return { kind: 'stream_error', message };
    if (atMs === null && !(Array.isArray(body.choices) && body.choices.some(isRecord))) return this.unexpected(json);
    if (this.chunkMs.length > chunksBefore)
      this.shape = ++this.unmatchedShapes > MAX_UNMATCHED_SHAPES ? null : EventShape.of(json, body);
    return null;
  }

  private drainShape(): void {
    const { shape } = this;
    if (shape === null) return;
    const text = shape.release();
    this.addText(shape.index, text, shape.isReasoning ? text.length : 0);
  }
}
