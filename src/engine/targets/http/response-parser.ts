import {
  checkStatusStart,
  httpError,
  invalid,
  ResponseHead,
  type ResponseHeaders,
  splitField,
} from './response-head.js';

/** This limit applies separately to all heads of a response, to its trailers and to each chunk-size line. */
const MAX_HEAD_BYTES = 16 * 1024;
const CR = 13;
const LF = 10;
const SIZE_LINE = /^0*([\da-f]{1,13})(?:;[\t -~\x80-\xff]*)?$/i;
const HEX = Int8Array.from({ length: 256 }, (_, byte) => '0123456789abcdef'.indexOf(String.fromCharCode(byte)));

export interface ResponseListener {
  head(status: number, headers: ResponseHeaders): void;
  /** The bytes are overwritten by the next read. */
  body(bytes: Buffer, start: number, end: number): void;
}

type State = 'head' | 'body' | 'size' | 'chunk' | 'chunk-end' | 'trailers' | 'done';

/** Reads one HTTP/1.1 response, and any interim ones before it, from bytes that are split anywhere. */
export class ResponseParser {
  reusable = false;
  private state: State = 'head';
  private head: ResponseHead | null = null;
  private persistent = false;
  private leftBytes = 0;
  private line = '';
  private lineBytes = 0;

  constructor(private readonly listener: ResponseListener) {}

  get endsWithClose(): boolean {
    return this.leftBytes === Number.POSITIVE_INFINITY;
  }

  /** Returns whether the response has ended. Throws if it is not HTTP. */
  feed(bytes: Buffer, end: number): boolean {
    let at = 0;
    while (at < end && this.state !== 'done') {
      if (this.state === 'size' && this.line === '') at = this.readWholeChunks(bytes, at, end);
      if (at === end) break;
      at =
        this.state === 'body' || this.state === 'chunk' ? this.readBody(bytes, at, end) : this.readLine(bytes, at, end);
    }
    if (this.state !== 'done') return false;
    this.reusable = this.persistent && at === end;
    return true;
  }

  /** Nearly every read of a stream holds whole chunks with plain sizes. The other methods handle the rest. */
  private readWholeChunks(bytes: Buffer, from: number, end: number): number {
    for (let at = from; ; ) {
      let size = 0;
      let cursor = at;
      for (; cursor < end && cursor < at + 5; cursor++) {
        const digit = HEX[bytes[cursor] as number] as number;
        if (digit < 0) break;
        size = size * 16 + digit;
      }
      const stop = cursor + 2 + size;
      if (size === 0 || stop + 2 > end) return at;
      if (bytes[cursor] !== CR || bytes[cursor + 1] !== LF || bytes[stop] !== CR || bytes[stop + 1] !== LF) return at;
      this.listener.body(bytes, cursor + 2, stop);
      at = stop + 2;
    }
  }

  private readBody(bytes: Buffer, at: number, end: number): number {
    const stop = Math.min(end, at + this.leftBytes);
    this.leftBytes -= stop - at;
    if (this.leftBytes === 0) this.enter(this.state === 'chunk' ? 'chunk-end' : 'done');
    this.listener.body(bytes, at, stop);
    return stop;
  }

  private readLine(bytes: Buffer, at: number, end: number): number {
    const limit = Math.min(end, at + MAX_HEAD_BYTES - this.lineBytes);
    const first = this.state === 'head' && this.head === null;
    let from = at;
    // Some servers end a response with a line break too many.
    while (first && this.line === '' && from < limit && (bytes[from] === CR || bytes[from] === LF)) from++;
    let stop = from;
    while (stop < limit && bytes[stop] !== LF) stop++;
    const line = this.line + bytes.toString('latin1', from, stop);
    const whole = stop < limit;
    this.lineBytes += stop - at + (whole ? 1 : 0);
    this.line = whole ? '' : line;
    if (first) checkStatusStart(line);
    if (this.state === 'chunk-end' && line !== '\r') throw httpError('HTTP_INVALID', 'a chunk is not of its size');
    if (!whole && limit < end) throw httpError('HTTP_HEAD_SIZE');
    if (!whole) return stop;
    if (!line.endsWith('\r')) throw invalid('a line that lacks its carriage return', line);
    this.takeLine(line.slice(0, -1));
    return stop + 1;
  }

  private takeLine(line: string): void {
    const { state, head } = this;
    if (state === 'chunk-end') this.enter('size');
    else if (state === 'size') {
      const size = SIZE_LINE.exec(line)?.[1];
      if (size === undefined) throw invalid("a chunk's size", line);
      this.leftBytes = Number.parseInt(size, 16);
      this.enter(this.leftBytes === 0 ? 'trailers' : 'chunk');
    } else if (head === null) this.head = new ResponseHead(line);
    else if (state === 'trailers' && line !== '') splitField(line);
    else if (state === 'trailers') this.enter('done');
    else if (line !== '') head.add(line);
    else if (head.status < 200) this.head = null;
    else this.startBody(head);
  }

  private startBody(head: ResponseHead): void {
    const length = head.bodyLength();
    this.persistent = head.persistent;
    this.leftBytes = length === 'chunked' ? 0 : length;
    this.enter(length === 'chunked' ? 'size' : length === 0 ? 'done' : 'body');
    this.listener.head(head.status, head.headers);
  }

  private enter(state: State): void {
    this.state = state;
    this.lineBytes = 0;
  }
}
