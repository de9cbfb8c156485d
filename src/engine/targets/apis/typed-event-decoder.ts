import type { SampleError } from '../../protocol/attempt.js';
import { isRecord } from '../../util/values.js';
import { parseJson, TOO_DEEP } from '../json.js';
import type { DecodedReply, Json, ReplyDecoder } from './api-adapter.js';
import { Completion, errorIn } from './openai-reply.js';
import { NESTED_TOO_DEEP, strayError, streamError, unexpectedReply } from './reply-errors.js';

/** What one event, or one whole reply, adds to the reply. */
export interface ReplyPart {
  reasoning?: string;
  /** Text and tool calls. An empty string is a token that has no text. */
  text?: string;
  /** `input` is the whole prompt, with its cached tokens, and `output` includes the reasoning. */
  usage?: { input: unknown; output: unknown; cached: unknown; reasoning?: unknown };
  /** The model has stopped, so the reply is complete even if nothing more arrives. */
  finished?: boolean;
  /** Nothing follows this event. */
  last?: boolean;
  error?: string | null;
}

/** Reads one reply of an API whose events each have a `type`. */
export interface EventReader {
  /** Messages call a reply this, such as "a response". */
  readonly noun: string;
  /** The event without which a stream is truncated. */
  readonly ending: string;
  readEvent(type: string, event: Json): ReplyPart;
  /** Returns `null` if the body is not a reply of this API. */
  readBody(body: Json): ReplyPart | null;
}

/** Collects a reader's parts in a `Completion`, so that tokens are counted and timed as they are for chat. */
export class TypedEventDecoder extends Completion implements ReplyDecoder {
  readonly readStrayLine = strayError;

  constructor(private readonly reader: EventReader) {
    super();
  }

  readEvent(name: string | undefined, data: string, atMs: number, mayBeCut: boolean): SampleError | 'done' | null {
    const text = data.trim();
    if (name === 'error') return streamError(text);
    // Some gateways add chat's last event, which is not part of these APIs.
    if (text === '' || text === '[DONE]') return null;
    const event = parseJson(text);
    if (event === TOO_DEEP) return NESTED_TOO_DEEP;
    if (!isRecord(event)) return mayBeCut || name === 'ping' ? null : this.unexpected(text);
    if (errorIn(event) !== null) return streamError(text);
    const type = typeof event.type === 'string' ? event.type : name;
    if (type === undefined) return this.unexpected(text);
    const part = this.reader.readEvent(type, event);
    return this.add(part, atMs) ?? (part.last ? 'done' : null);
  }

  /** These APIs name their events, and some number them, so the fast path does not apply. */
  readRawEvent(): number {
    return -1;
  }

  readBody(json: string): SampleError | null {
    const body = parseJson(json);
    if (body === TOO_DEEP) return NESTED_TOO_DEEP;
    if (isRecord(body) && errorIn(body) !== null) return streamError(json);
    const part = isRecord(body) ? this.reader.readBody(body) : null;
    return part === null ? this.unexpected(json) : this.add(part, null);
  }

  unexpected(text: string): SampleError {
    return unexpectedReply(this.reader.noun, text);
  }

  truncated(): SampleError {
    return { kind: 'truncated', message: `the stream ended without ${this.reader.ending}` };
  }

  result(streamed: boolean): DecodedReply {
    return this.decoded(streamed);
  }

  private add({ reasoning, text, usage, finished, error }: ReplyPart, atMs: number | null): SampleError | null {
    const choice = { delta: { reasoning, content: text }, finish_reason: finished ? 'stop' : null };
    const choices = reasoning !== undefined || text !== undefined || finished ? [choice] : [];
    const counts = usage && {
      prompt_tokens: usage.input,
      completion_tokens: usage.output,
      prompt_tokens_details: { cached_tokens: usage.cached },
      reasoning_tokens: usage.reasoning,
    };
    this.take({ choices, usage: counts }, atMs);
    return error ? { kind: 'stream_error', message: error } : null;
  }
}
