import type { Attempt } from '../protocol/attempt.js';
import { type Blob, bytesOf, type Db } from './schema.js';

const PAGE_ROWS = 200;
const PAGE_BYTES = 64 * 1024;

interface Uncounted {
  sample: number;
  attempt: number;
  /** This is `null` for a later turn of a conversation, which is stored without the history that was sent. */
  input: unknown;
  output: string;
  /** This is `null` unless the reply was streamed. */
  firstChunk: string | null;
}

type Stored = [
  sample: number,
  attempt: number,
  input: Blob,
  output: Blob,
  firstChunkLength: number | null,
  turn: number | null,
];

/** Whether an attempt generated text and completed without token counts. The query below must agree. */
export function isUncounted({ sample, end }: Attempt): boolean {
  return (
    sample >= 0 &&
    end?.status === 'completed' &&
    end.reply.inputCount === undefined &&
    (end.reply.outputTokens === null || end.reply.tokenSource === 'chunks')
  );
}

/**
 * Returns the next few uncounted replies after a position, and the position to go on from. An attempt that ends is
 * rewritten at the file's end, so none appears behind a position that was passed.
 */
export function readUncounted(db: Db, after: number): { replies: Uncounted[]; position: number } {
  const sizes = db.prepare(`SELECT rowid, length(input) + length(output) FROM attempts WHERE rowid > ? AND +sample >= 0
    AND status = 'completed' AND input_count IS NULL
    AND (output_tokens IS NULL OR token_source = 'chunks') ORDER BY rowid LIMIT ${PAGE_ROWS}`);
  const texts = db.prepare(
    'SELECT sample, attempt, input, output, first_chunk_length, turn FROM attempts WHERE rowid = ?',
  );
  const replies: Uncounted[] = [];
  let position = after;
  let bytes = 0;
  for (const [rowid, size] of sizes.raw().all([after]) as [number, number][]) {
    for (const [sample, attempt, input, stored, length, turn] of texts.raw().all([rowid]) as Stored[]) {
      const output = bytesOf(stored).toString();
      replies.push({
        sample,
        attempt,
        input: turn ? null : JSON.parse(bytesOf(input).toString()),
        output,
        firstChunk: length === null ? null : output.slice(0, length),
      });
    }
    position = rowid;
    bytes += size;
    if (bytes >= PAGE_BYTES) break;
  }
  return { replies, position };
}
