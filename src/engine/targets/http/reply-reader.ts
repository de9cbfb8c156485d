import { StringDecoder } from 'node:string_decoder';
import type { Reply, SampleError } from '../../protocol/attempt.js';
import { MAX_DEPTH } from '../../util/json-depth.js';
import { oneLine } from '../../util/text.js';
import { isRecord } from '../../util/values.js';
import { blankLineEnd, EventShape } from '../apis/event-shape.js';
import { Completion, errorIn } from '../apis/openai-reply.js';
import { parseJson, serverMessage, TOO_DEEP } from '../json.js';
import { OUT_OF_REPLY_MEMORY, ReplyMemory, Reservation, startOf } from '../reply-memory.js';
import { ABORTED } from '../target.js';
import { EventStream } from './event-stream.js';
import { httpFailure, truncation } from './failures.js';
import type { ResponseHeaders } from './response-head.js';

const MIB = 1024 * 1024;
const MAX_STREAM_BYTES = 256 * MIB;
/** The most that is parsed in one go: an event, or a body that is not streamed. */
export const MAX_DOCUMENT_BYTES = 32 * MIB;
const MAX_ERROR_BYTES = MIB;
const MAX_STRAY_LINES = 1000;
/** Some servers put a count or a random field in every event, so no shape fits twice. */
const MAX_USELESS_SHAPES = 3;
const LF = 10;

/** Reads the body of one reply, streamed or whole. It does no I/O: it is given the bytes and when they came. */
export class ReplyReader {
  /** When the outcome became certain, by `[DONE]` or an error. Later bytes change nothing. */
  settledMs: number | null = null;
  private error: SampleError | null = null;
  private readonly completion = new Completion();
  private readonly decoder = new StringDecoder('utf8');
  private events: EventStream | null = null;
  private whole = '';
  private bytes = 0;
  private atMs = 0;
  private anyEvent = false;
  private flushing = false;
  /** Lines since the last event that are no part of a stream, and the first of them. */
  private strays = 0;
  private firstStray = '';
  private shape: EventShape | null = null;
  /** The tries at learning a shape since one last fitted. */
  private uselessShapes = 0;
  /** The decoder and the parser hold nothing back, so an event may pass them by. */
  private betweenEvents = false;

  constructor(
    private readonly status: number,
    private readonly headers: ResponseHeaders = {},
    private readonly reservation = new Reservation(new ReplyMemory()),
  ) {}

  get chunks(): number {
    return this.completion.chunkMs.length;
  }

  push(bytes: Buffer, atMs: number, start = 0, end = bytes.length): void {
    if (this.settledMs !== null) return;
    this.atMs = atMs;
    this.bytes += end - start;
    for (let at = start; at < end && this.settledMs === null; ) {
      const shape = this.betweenEvents ? this.shape : null;
      const stop = shape === null ? -1 : shape.take(bytes, at, end);
      if (shape === null || stop < 0) at = this.decode(bytes, at, end);
      else {
        this.completion.addChunk(atMs);
        if (shape.crowded) this.releaseText();
        this.strays = 0;
        this.uselessShapes = 0;
        at = stop;
      }
    }
    if (this.status >= 300) {
      if (this.bytes > MAX_ERROR_BYTES) this.settle(httpFailure(this.status, this.whole, this.headers));
    } else {
      const limit = this.events ? MAX_STREAM_BYTES : MAX_DOCUMENT_BYTES;
      if (this.bytes > limit) this.refuse(`the reply passed ${limit / MIB} MiB`);
    }
    const heldBytes = this.completion.heldBytes + this.whole.length + (this.events?.openBytes ?? 0);
    if (!this.reservation.growTo(heldBytes)) this.settle(OUT_OF_REPLY_MEMORY);
  }

  /** `broken` is what cut the body short, if anything did. */
  end(sentMs: number | null, atMs: number, broken: SampleError | null): Reply {
    this.releaseText();
    if (this.settledMs === null) {
      this.flushing = true;
      if (broken !== ABORTED) this.events?.flush();
      this.atMs = atMs;
      this.settle(broken === ABORTED ? broken : this.outcome(broken));
    }
    this.reservation.release();
    const { chunkMs, output } = this.error?.kind === 'reply_too_large' ? startOf(this.completion) : this.completion;
    const counts = this.completion.counts(this.events !== null);
    return { sentMs, endedMs: this.settledMs ?? atMs, chunkMs, output, exitCode: null, error: this.error, ...counts };
  }

  private releaseText(): void {
    if (this.shape) this.completion.addText(this.shape.index, this.shape.release());
  }

  /** The general way. In a stream it stops after a blank line, and returns where that is. */
  private decode(bytes: Buffer, start: number, end: number): number {
    this.releaseText();
    let stop = -1;
    for (let at = this.whole === '' ? start : end; at < end && stop < 0; at++) {
      if (bytes[at] === LF) stop = blankLineEnd(bytes, at, end);
    }
    this.betweenEvents = stop >= 0;
    if (stop < 0) stop = end;
    const text = this.decoder.write(bytes.subarray(start, stop));
    if (this.events) this.feed(this.events, text);
    else if (this.whole === '') this.sniff(text.trimStart());
    else this.whole += text;
    return stop;
  }

  /** The first character tells a stream from a whole reply. Content types are wrong too often. */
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
    if (this.events === null) {
      if (broken === null) this.absorb(this.whole, null, true);
      return broken;
    }
    if (this.completion.finished && broken?.kind !== 'bad_response') return null;
    return (
      broken ??
      (this.anyEvent || this.strays === 0 ? truncation(this.completion.output) : notCompletion(this.firstStray))
    );
  }

  private event(name: string | undefined, data: string): void {
    if (this.settledMs !== null) return;
    this.anyEvent = true;
    this.strays = 0;
    const text = data.trim();
    if (name === 'error') this.settle({ kind: 'stream_error', message: serverMessage(text) || 'an error event' });
    else if (text === '[DONE]') this.settle(null);
    // An event of another name, such as a heartbeat, may hold anything. So may the last, if it was cut.
    else if (text !== '') this.absorb(text, this.atMs, (name ?? 'message') === 'message' && !this.flushing);
  }

  /** llama.cpp has sent its errors in a field of their own, and other servers send them as bare JSON. */
  private stray(line: string): void {
    if (this.settledMs !== null) return;
    const body = line.startsWith('{') ? parseJson(line) : null;
    if (line.startsWith('error:')) this.event('error', line.slice('error:'.length));
    else if (isRecord(body) && errorIn(body) !== null) this.event('error', line);
    else if (++this.strays === 1) this.firstStray = line;
    else if (this.strays > MAX_STRAY_LINES) this.settle(notCompletion(this.firstStray));
  }

  private absorb(json: string, atMs: number | null, strict: boolean): void {
    const body = parseJson(json);
    if (body === TOO_DEEP) this.refuse(`the reply's JSON is nested over ${MAX_DEPTH} levels deep`);
    else if (isRecord(body)) {
      const { chunks } = this;
      const message = this.completion.take(body, atMs);
      const answers = Array.isArray(body.choices) && body.choices.some(isRecord);
      if (message !== null) this.settle({ kind: 'stream_error', message });
      else if (atMs === null && !answers) this.settle(notCompletion(json));
      else if (this.chunks > chunks) this.learn(json, body);
    } else if (strict) this.settle(notCompletion(json));
  }

  private learn(json: string, body: Record<string, unknown>): void {
    this.shape = ++this.uselessShapes > MAX_USELESS_SHAPES ? null : EventShape.of(json, body);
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

function notCompletion(text: string): SampleError {
  return { kind: 'bad_response', message: `the reply is not a completion: "${oneLine(text, 200)}"` };
}
