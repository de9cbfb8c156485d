import type { Reply, SampleError } from '../../protocol/attempt.js';
import type { Row } from '../../protocol/dataset.js';
import type { OpenAiPlan } from '../../protocol/plan.js';
import type { Warning } from '../../protocol/report.js';

export type Json = Record<string, unknown>;

/** An adapter tells the HTTP transport how to use one API. Its `path` follows `/v1`. */
export interface ApiAdapter {
  readonly path: string;
  /** Returns the headers that the API wants besides `Authorization`. `key` is the API key, if there is one. */
  headers?(key: string | null): Record<string, string>;
  /** `useFallback` is true once `fallbackFor` has returned a warning. */
  requestBody(plan: OpenAiPlan, model: string | null, row: Row, useFallback: boolean): Json;
  /** Returns a warning if the error means that requests must be resent in the API's fallback form. */
  fallbackFor?(error: SampleError, plan: OpenAiPlan): Warning | null;
  /** Compares a reply with its request. */
  checkReply(body: Json, reply: Reply): CheckedReply;
  newDecoder(): ReplyDecoder;
}

export interface CheckedReply {
  /** The exact output length, if the request set one. */
  askedTokens: number | null;
  warnings: Warning[];
  /** The number of texts or documents in the request, for an API that takes several. */
  inputCount?: number;
  /** The reply does not answer the request, so the sample fails. */
  error?: SampleError;
}

/** Collects the text, chunk times and usage of one reply. A returned error ends the reply. */
export interface ReplyDecoder {
  readonly chunkMs: number[];
  readonly heldBytes: number;
  /** `finished` is true if the reply would be complete without any further event. */
  readonly finished: boolean;
  /** Reads one server-sent event. `mayBeCut` is true if the stream ended before the event's blank line. */
  readEvent(name: string | undefined, data: string, atMs: number, mayBeCut: boolean): SampleError | 'done' | null;
  /** The fast path reads the event at `start` without parsing it, and returns its end, or -1 to decline. */
  readRawEvent(bytes: Buffer, start: number, end: number, atMs: number): number;
  readStrayLine(line: string): SampleError | null;
  readBody(json: string): SampleError | null;
  unexpected(text: string): SampleError;
  /** Returns the error for a stream that ended cleanly before it was `finished`. */
  truncated(): SampleError;
  result(streamed: boolean): DecodedReply;
}

export type DecodedReply = Omit<Reply, 'sentMs' | 'endedMs' | 'exitCode' | 'error'>;
