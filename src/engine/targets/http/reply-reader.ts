import { StringDecoder } from 'node:string_decoder';
import type { Reply, SampleError } from '../../protocol/attempt.js';
import type { ReplyDecoder } from '../apis/api-adapter.js';
import { blankLineEnd } from '../apis/event-shape.js';
import { OUT_OF_REPLY_MEMORY, ReplyMemory, Reservation, startOf } from '../reply-memory.js';
import { ABORTED } from '../target.js';
import { EventStream } from './event-stream.js';
import { httpFailure } from './failures.js';
import type { ResponseHeaders } from './response-head.js';

const MIB = 1024 * 1024;
const MAX_STREAM_BYTES = 256 * MIB;
/** This limits one event, or one body that is not streamed. */
export const MAX_DOCUMENT_BYTES = 32 * MIB;
const MAX_ERROR_BYTES = MIB;
const MAX_STRAY_LINES = 1000;
const LF = 10;

/** Splits the body of one reply into events for the API's decoder. It does no I/O, and reads no clock. */
export class ReplyReader {
  /** The API's last event or an error settles the reply. Later bytes change nothing. */
  settledMs: number | null = null;
  /** The last bytes that were pushed completed a chunk of text. */
  endsWithChunk = false;
  private error: SampleError | null = null;
  private readonly utf8 = new StringDecoder('utf8');
  private events: EventStream | null = null;
  private whole = '';
  private bytes = 0;
  private atMs = 0;
  private anyEvent = false;
  private flushing = false;
  private strays = 0;
  private firstStray = '';
  /** Between events, nothing is buffered, so the next event may take the fast path. */
  private betweenEvents = false;

  constructor(
    private readonly decoder: ReplyDecoder,
    private readonly status: number,
    private readonly headers: ResponseHeaders = {},
    private readonly reservation = new Reservation(new ReplyMemory()),
  ) {}

  get chunks(): number {
    return this.decoder.chunkMs.length;
  }

  push(bytes: Buffer, atMs: number, start = 0, end = bytes.length): void {
    if (this.settledMs !== null) return;
    this.atMs = atMs;
    this.bytes += end - start;
    for (let at = start; at < end && this.settledMs === null; ) {
      const chunksBefore = this.chunks;
      const stop = this.betweenEvents ? this.decoder.readRawEvent(bytes, at, end, atMs) : -1;
      if (stop < 0) at = this.decode(bytes, at, end);
      else {
        this.strays = 0;
        at = stop;
      }
      this.endsWithChunk = this.chunks > chunksBefore;
    }
    if (this.status >= 300) {
      if (this.bytes > MAX_ERROR_BYTES) this.settle(httpFailure(this.status, this.whole, this.headers));
    } else {
      const limit = this.events ? MAX_STREAM_BYTES : MAX_DOCUMENT_BYTES;
      if (this.bytes > limit) this.refuse(`the reply passed ${limit / MIB} MiB`);
    }
    const heldBytes = this.decoder.heldBytes + this.whole.length + (this.events?.openBytes ?? 0);
    if (!this.reservation.growTo(heldBytes)) this.settle(OUT_OF_REPLY_MEMORY);
  }

  end(sentMs: number | null, atMs: number, broken: SampleError | null): Reply {
    if (this.settledMs === null) {
      this.flushing = true;
      if (broken !== ABORTED) this.events?.flush();
      this.atMs = atMs;
      this.settle(broken === ABORTED ? broken : this.outcome(broken));
    }
    this.reservation.release();
    const decoded = this.decoder.result(this.events !== null);
    const reply = { sentMs, endedMs: this.settledMs ?? atMs, exitCode: null, error: this.error, ...decoded };
    return this.error?.kind === 'reply_too_large' ? { ...reply, ...startOf(decoded) } : reply;
  }

  /** This is the general path. In a stream, it stops after a blank line and returns that position. */
  private decode(bytes: Buffer, start: number, end: number): number {
    let stop = -1;
    for (let at = this.whole === '' ? start : end; at < end && stop < 0; at++) {
      if (bytes[at] === LF) stop = blankLineEnd(bytes, at, end);
    }
    this.betweenEvents = stop >= 0;
    if (stop < 0) stop = end;
    const text = this.utf8.write(bytes.subarray(start, stop));
    if (this.events) this.feed(this.events, text);
    else if (this.whole === '') this.sniff(text.trimStart());
    else this.whole += text;
    return stop;
  }

  /** The first character shows whether the reply is a stream, because content types are often wrong. */
  private sniff(text: string): void {
    if (text === '' || this.status >= 300 || '{[<'.includes(text.charAt(0))) {
      this.whole = text;
      return;
    }
    this.events = new EventStream({ event: (name, data) => this.event(name, data), stray: (line) => this.stray(line) });
    this.feed(this.events, text);
  }

  private feed(events: EventStream, text: string): void {
    if (!events.feed(text, MAX_DOCUMENT_BYTES)) this.refuse(`an event passed ${MAX_DOCUMENT_BYTES / MIB} MiB`);
  }

  private outcome(broken: SampleError | null): SampleError | null {
    if (this.status >= 300) return httpFailure(this.status, this.whole, this.headers);
    const { decoder } = this;
    if (this.events === null) return broken ?? decoder.readBody(this.whole);
    if (decoder.finished && broken?.kind !== 'bad_response') return null;
    return broken ?? (this.anyEvent || this.strays === 0 ? decoder.truncated() : decoder.unexpected(this.firstStray));
  }

  private event(name: string | undefined, data: string): void {
    if (this.settledMs !== null) return;
    this.anyEvent = true;
    this.strays = 0;
    const outcome = this.decoder.readEvent(name, data, this.atMs, this.flushing);
    if (outcome !== null) this.settle(outcome === 'done' ? null : outcome);
  }

  private stray(line: string): void {
    const error = this.decoder.readStrayLine(line);
    if (error !== null) this.settle(error);
    else if (++this.strays === 1) this.firstStray = line;
    else if (this.strays > MAX_STRAY_LINES) this.settle(this.decoder.unexpected(this.firstStray));
  }

  private refuse(message: string): void {
    this.settle({ kind: 'reply_too_large', message });
  }

  private settle(error: SampleError | null): void {
    if (this.settledMs !== null) return;
    this.settledMs = this.atMs;
    this.error = error;
    this.whole = '';
  }
}
