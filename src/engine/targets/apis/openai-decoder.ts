import type { SampleError } from '../../protocol/attempt.js';
import { MAX_DEPTH } from '../../util/json-exact.js';
import { oneLine } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import { parseJson, serverMessage, TOO_DEEP } from '../json.js';
import type { DecodedReply, ReplyDecoder } from './api-adapter.js';
import { EventShape } from './event-shape.js';
import { Completion, errorIn } from './openai-reply.js';

/** Some servers put a count or a random field in every event, so no shape ever matches twice. */
const MAX_UNMATCHED_SHAPES = 3;

/** Reads the events or the body of an OpenAI-style reply into its `Completion`. */
export class OpenAiDecoder extends Completion implements ReplyDecoder {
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

  /** Some llama.cpp versions send errors in an `error:` field, and other servers send them as bare JSON. */
  readStrayLine(line: string): SampleError | null {
    if (line.startsWith('error:')) return streamError(line.slice('error:'.length).trim());
    const body = line.startsWith('{') ? parseJson(line) : null;
    return isRecord(body) && errorIn(body) !== null ? streamError(line.trim()) : null;
  }

  readBody(json: string): SampleError | null {
    return this.readJson(json, null, true);
  }

  unexpected(text: string): SampleError {
    return { kind: 'bad_response', message: `the reply is not a completion: "${oneLine(text, 200)}"` };
  }

  truncated(): SampleError {
    this.drainShape();
    const repeats = /(.{1,32}?)\1{27}$/s.test(this.output.slice(-1024));
    const hint = repeats ? ' while the model repeated itself; Ollama ends a reply after 30 repeats of a token' : '';
    return { kind: 'truncated', message: `the stream ended with neither a finish reason nor [DONE]${hint}` };
  }

  result(streamed: boolean): DecodedReply {
    this.drainShape();
    return { chunkMs: this.chunkMs, output: this.output, ...this.counts(streamed) };
  }

  private readJson(json: string, atMs: number | null, strict: boolean): SampleError | null {
    const body = parseJson(json);
    if (body === TOO_DEEP)
      return { kind: 'reply_too_large', message: `the reply's JSON is nested over ${MAX_DEPTH} levels deep` };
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
    if (this.shape) this.addText(this.shape.index, this.shape.release());
  }
}

function streamError(text: string): SampleError {
  return { kind: 'stream_error', message: serverMessage(text) || 'an error event' };
}
