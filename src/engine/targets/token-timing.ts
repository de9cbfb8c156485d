import type { Reply } from '../protocol/attempt.js';

/** A few tokens of every reply have no text, such as the one that ends it or the tags around a tool call. */
const TOLERANCE = { tokens: 4, share: 0.1 };
const WORD = /(?:^| )[A-Za-z][a-z]{1,11}\b/g;
const CHARACTERS_PER_TOKEN = 3;

type TokenTiming = Pick<Reply, 'firstChunkTokens' | 'decodeMs' | 'hiddenTokens'>;

type EndedStream = Pick<Reply, 'chunkMs' | 'output' | 'firstChunkTokens'> & { outputTokens: number };

/**
 * Tracks the parts of a stream that carry no text. Under `ignore_eos`, vLLM sends special tokens as empty chunks, and
 * tool-call parsers hold tokens back, so generation can start before the first text and go on after the last.
 */
export class EmptyChunks {
  private count = 0;
  private beforeText = 0;
  private firstMs: number | null = null;
  private endMs = 0;

  add(atMs: number, textChunksSoFar: number): void {
    this.count++;
    if (textChunksSoFar === 0) this.beforeText++;
    this.firstMs ??= atMs;
    this.endMs = atMs;
  }

  generatedUntil(atMs: number): void {
    this.endMs = atMs;
  }

  /** Adds the timing to a streamed reply whose generation lasted until its end. */
  completed(reply: Reply): Reply {
    const { outputTokens, chunkMs, endedMs } = reply;
    if (outputTokens === null || chunkMs.length + this.count === 0) return reply;
    this.generatedUntil(endedMs);
    return { ...reply, ...this.timing({ ...reply, outputTokens }) };
  }

  /** Places the tokens that the server counted beyond one for each text chunk. */
  timing({ chunkMs, output, outputTokens, firstChunkTokens }: EndedStream): TokenTiming {
    const [firstTextMs] = chunkMs;
    if (firstTextMs === undefined) {
      const decodeMs = this.firstMs !== null && this.count > 1 ? this.endMs - this.firstMs : null;
      return { firstChunkTokens: null, decodeMs, hiddenTokens: unexplained(outputTokens, this.count) };
    }
    // An empty chunk may also be a keep-alive, so it counts as a token only while tokens are left to explain.
    const statedBefore = firstChunkTokens === null ? 0 : firstChunkTokens - 1;
    const unplaced = Math.max(0, outputTokens - chunkMs.length - statedBefore);
    const emptyBefore = firstChunkTokens === null ? Math.min(this.beforeText, unplaced) : 0;
    const emptyAfter = this.count - this.beforeText;
    // One chunk and a finish reason are a reply that came whole, which has no TPOT.
    const outlastsText = this.endMs > (chunkMs.at(-1) ?? 0) && chunkMs.length + emptyAfter > 1;
    const withoutText = statedBefore + emptyBefore + emptyAfter;
    const outnumbersChunks = unexplained(outputTokens, withoutText + chunkMs.length) > 0;
    return {
      firstChunkTokens: emptyBefore > 0 ? emptyBefore + 1 : firstChunkTokens,
      decodeMs: unplaced > emptyBefore && outlastsText ? this.endMs - firstTextMs : null,
      // Measuring the text costs time, so it is done only if a token for each chunk is too few.
      hiddenTokens: outnumbersChunks
        ? unexplained(outputTokens, withoutText + Math.max(chunkMs.length, mostTokensIn(output)))
        : 0,
    };
  }
}

function unexplained(tokens: number, explained: number): number {
  const missing = tokens - explained;
  return missing > Math.max(TOLERANCE.tokens, TOLERANCE.share * tokens) ? missing : 0;
}

/** Estimates an upper bound without a tokenizer: one token per three characters of a word, and one per other byte. */
function mostTokensIn(text: string): number {
  let tokens = Buffer.byteLength(text);
  for (const [word] of text.matchAll(WORD)) tokens -= word.length - Math.ceil(word.length / CHARACTERS_PER_TOKEN);
  return tokens;
}
