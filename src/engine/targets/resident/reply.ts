import { isUtf8 } from 'node:buffer';
import { emptyReply, type Reply, type SampleError } from '../../protocol/attempt.js';
import { nowMs } from '../../util/clock.js';
import { OUT_OF_REPLY_MEMORY, ReplyMemory, Reservation } from '../reply-memory.js';
import { EmptyChunks } from '../token-timing.js';

export const MAX_REPLY_BYTES = 64 * 1024 * 1024;
export const MAX_REPLY_SIZE = `${MAX_REPLY_BYTES / 1024 / 1024} MiB`;

/** A buffer and its timestamp cost this much beyond their bytes. */
const BYTES_PER_PIECE = 128;
/** Resident workers are all read on the main thread. */
const MEMORY = new ReplyMemory();

export interface ReplyEnd {
  error?: SampleError;
  output?: Buffer;
  inputTokens?: number;
  outputTokens?: number;
}

export interface ReplyPart {
  bytes: number;
  chunk: Buffer | null;
  end: ReplyEnd | null;
}

/** Collects a resident worker's reply to one attempt, and delivers it exactly once. */
export class ResidentReply {
  open = true;
  private readonly chunkMs: number[] = [];
  private readonly emptyChunks = new EmptyChunks();
  private pieces: Buffer[] = [];
  private bytes = 0;
  private heldBytes = 0;
  private readonly reservation = new Reservation(MEMORY);

  constructor(
    private readonly sentMs: number,
    private readonly resolve: (reply: Reply) => void,
  ) {}

  get chunks(): number {
    return this.chunkMs.length;
  }

  take({ bytes, chunk, end }: ReplyPart, atMs: number): void {
    if (!this.open) return;
    this.bytes += bytes;
    if (this.bytes > MAX_REPLY_BYTES) throw new Error(`its reply to one request passed ${MAX_REPLY_SIZE}`);
    if (chunk?.length) {
      this.pieces.push(chunk);
      this.chunkMs.push(atMs);
      this.heldBytes += chunk.length + BYTES_PER_PIECE;
    } else if (chunk !== null && end === null) this.emptyChunks.add(atMs, this.chunks);
    if (end !== null) this.finish(end, atMs);
    else if (!this.reservation.growTo(this.heldBytes))
      this.finish({ error: OUT_OF_REPLY_MEMORY, output: this.pieces[0] }, atMs);
  }

  fail(error: SampleError): void {
    if (this.open) this.finish({ error }, nowMs());
  }

  private finish({ error, output, inputTokens, outputTokens }: ReplyEnd, atMs: number): void {
    const body = output ?? Buffer.concat(this.pieces);
    const byChunks = outputTokens === undefined && this.chunks > 0;
    this.open = false;
    this.pieces = [];
    this.reservation.release();
    const reply: Reply = {
      ...emptyReply(atMs, error ?? null),
      sentMs: this.sentMs,
      chunkMs: this.chunkMs,
      output: isUtf8(body) ? body.toString() : `base64:${body.toString('base64')}`,
      inputTokens: inputTokens ?? null,
      outputTokens: byChunks ? this.chunks : (outputTokens ?? null),
      tokenSource: byChunks ? 'chunks' : (outputTokens ?? inputTokens) === undefined ? null : 'usage',
    };
    this.resolve(this.emptyChunks.completed(reply));
  }
}
