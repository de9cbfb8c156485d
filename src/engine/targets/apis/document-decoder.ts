import type { SampleError } from '../../protocol/attempt.js';
import { isRecord } from '../../util/values.js';
import { parseJson, TOO_DEEP } from '../json.js';
import type { DecodedReply, ReplyDecoder } from './api-adapter.js';
import { errorIn } from './openai-reply.js';
import { NESTED_TOO_DEEP, strayError, streamError, unexpectedReply } from './reply-errors.js';

/** What is kept of a reply that generates no text. */
export type Results = Pick<DecodedReply, 'inputTokens' | 'cachedTokens' | 'inputCount'>;

/** Reads a reply that is one JSON document, and keeps only its counts. A stream is not such a reply. */
export class DocumentDecoder implements ReplyDecoder {
  readonly chunkMs: number[] = [];
  readonly heldBytes = 0;
  readonly finished = false;
  readonly readStrayLine = strayError;
  private results: Results = { inputTokens: null };

  /** `read` returns `null` if the body is not what `noun` describes. */
  constructor(
    private readonly noun: string,
    private readonly read: (body: unknown) => Results | null,
  ) {}

  readEvent(name: string | undefined, data: string): SampleError {
    return name === 'error' ? streamError(data) : this.unexpected(data);
  }

  readRawEvent(): number {
    return -1;
  }

  readBody(json: string): SampleError | null {
    const body = parseJson(json);
    if (body === TOO_DEEP) return NESTED_TOO_DEEP;
    if (isRecord(body) && errorIn(body) !== null) return streamError(json);
    const results = this.read(body);
    if (results === null) return this.unexpected(json);
    this.results = results;
    return null;
  }

  unexpected(text: string): SampleError {
    return unexpectedReply(this.noun, text);
  }

  truncated(): SampleError {
    return this.unexpected('');
  }

  result(): DecodedReply {
    const tokenSource = this.results.inputTokens === null ? null : 'usage';
    return { chunkMs: [], output: '', outputTokens: null, firstChunkTokens: null, tokenSource, ...this.results };
  }
}
