import type { Reply, SampleError } from '../../protocol/attempt.js';
import type { Row } from '../../protocol/dataset.js';
import type { OpenAiPlan } from '../../protocol/plan.js';
import type { Warning } from '../../protocol/report.js';

export type Json = Record<string, unknown>;

/** Everything that the HTTP transport needs to know about one API. `adapters.ts` lists the implementations. */
export interface ApiAdapter {
  /** The endpoint's path below `/v1`. */
  readonly path: string;
  /** `useFallback` is true once `fallbackFor` has returned a warning. */
  requestBody(plan: OpenAiPlan, model: string | null, row: Row, useFallback: boolean): Json;
  /** Returns a warning if the error means that requests must be resent in the API's fallback form. */
  fallbackFor?(error: SampleError, plan: OpenAiPlan): Warning | null;
  /** Compares a reply with its request. `askedTokens` is the exact output length, if the request set one. */
  checkReply(body: Json, reply: Reply): { askedTokens: number | null; warnings: Warning[] };
  newDecoder(): ReplyDecoder;
}

/** Collects the text, chunk times and usage of one reply. A returned error ends the reply. */
export interface ReplyDecoder {
  readonly chunkMs: number[];
  readonly heldBytes: number;
  /** Whether the reply would be complete if the stream ended now. */
  readonly finished: boolean;
  /** Reads one server-sent event. `mayBeCut` is true if the stream ended before the event's blank line. */
  readEvent(name: string | undefined, data: string, atMs: number, mayBeCut: boolean): SampleError | 'done' | null;
  /** The fast path reads the event at `start` without parsing it, and returns its end, or -1 to decline. */
  readRawEvent(bytes: Buffer, start: number, end: number, atMs: number): number;
  /** Reads a line of a stream that is not a server-sent event field. */
  readStrayLine(line: string): SampleError | null;
  /** Reads a reply that was not streamed. */
  readBody(json: string): SampleError | null;
  /** Returns the error for text that does not belong to this API. */
  unexpected(text: string): SampleError;
  /** Returns the error for a stream that ended cleanly before it was `finished`. */
  truncated(): SampleError;
  result(streamed: boolean): DecodedReply;
}

export type DecodedReply = Omit<Reply, 'sentMs' | 'endedMs' | 'exitCode' | 'error'>;
