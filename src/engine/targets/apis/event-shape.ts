import { closingQuote } from '../../util/json-exact.js';
import { isRecord } from '../../util/values.js';
import { parseJson } from '../json.js';
import type { Json } from './api-adapter.js';
import { soleText } from './openai-reply.js';

const TEXT_FIELD = /"(?:content|text|reasoning_content|reasoning|arguments)": ?"(?!")/;
const PROBE = '\0';
/** Longer events are rare, and gain little from the fast path. */
const MAX_LENGTH = 4096;
const TEXT_BYTES = 512;
const LF = 10;
const CR = 13;
const SPACE = 32;
const QUOTE = 34;
const COLON = 58;
const BACKSLASH = 92;
const DATA = Buffer.from('data').readInt32LE();
const ESCAPE = /^(?:["\\/bfnrt]|u[\da-fA-F]{4})/;

let viewed: Buffer = Buffer.alloc(0);
let view = viewOf(viewed);

/**
 * Holds the bytes around an event's text. Most events of a stream differ only in that text, so a matching event is not
 * parsed. Its text is only copied, and is decoded later with the others.
 */
export class EventShape {
  /** The buffer holds the bytes before the text, the bytes after it, and then the collected texts. */
  private readonly own: Buffer;
  private readonly ownView: DataView;
  private readonly afterAt: number;
  private readonly textAt: number;
  private textEnd: number;

  private constructor(
    readonly index: number,
    readonly isReasoning: boolean,
    before: string,
    after: string,
  ) {
    this.own = Buffer.allocUnsafe(Buffer.byteLength(before + after) + TEXT_BYTES);
    this.ownView = viewOf(this.own);
    this.afterAt = this.own.write(before);
    this.textAt = this.afterAt + this.own.write(after, this.afterAt);
    this.textEnd = this.textAt;
  }

  /** Returns the shape of an event that has one string of text and no usage. `body` is the parsed `json`. */
  static of(json: string, body: Json): EventShape | null {
    const sole = json.length > MAX_LENGTH || json.includes('\n') ? null : soleText(body);
    const field = sole && TEXT_FIELD.exec(json);
    if (!field || sole.text === PROBE) return null;
    // In valid JSON, a letter, a quote and a colon end a key. So the next quote opens a value.
    const start = field.index + field[0].length;
    const [before, after] = [json.slice(0, start), json.slice(closingQuote(json, start - 1))];
    // The value is the whole text if a substitute for it comes out as the text.
    const probed = parseJson(`${before}\\u0000${after}`);
    const found = isRecord(probed) ? soleText(probed) : null;
    return found?.text === PROBE ? new EventShape(sole.index, found.isReasoning, before, after) : null;
  }

  get isNearlyFull(): boolean {
    return this.textEnd - this.textAt > TEXT_BYTES * 0.75;
  }

  /** Collects the text of the event at `start` and returns its end, or -1 if it is incomplete or differs. */
  take(bytes: Buffer, start: number, end: number): number {
    const { own, afterAt, textAt } = this;
    if (start + 5 + textAt > end) return -1;
    if (bytes !== viewed) [viewed, view] = [bytes, viewOf(bytes)];
    if (view.getInt32(start, true) !== DATA || bytes[start + 4] !== COLON) return -1;
    let at = start + (bytes[start + 5] === SPACE ? 6 : 5);
    if (!this.holds(at, 0, afterAt)) return -1;
    at += afterAt;
    // A UTF-8 continuation byte would combine with the previous event's text.
    if (bytes[at] === QUOTE || ((bytes[at] as number) & 0xc0) === 0x80) return -1;
    let to = this.textEnd;
    for (let escaped = false; at < end && to < own.length && (escaped || bytes[at] !== QUOTE); at++) {
      const byte = bytes[at] as number;
      if (byte < SPACE || (escaped && !ESCAPE.test(bytes.toString('latin1', at, at + 5)))) return -1;
      escaped = !escaped && byte === BACKSLASH;
      own[to++] = byte;
    }
    const tail = at + textAt - afterAt;
    if (to === own.length || tail > end || !this.holds(at, afterAt, textAt)) return -1;
    const stop = blankLineEnd(bytes, tail, end);
    if (stop >= 0) this.textEnd = to;
    return stop;
  }

  release(): string {
    const { textAt, textEnd } = this;
    this.textEnd = textAt;
    return textEnd === textAt ? '' : JSON.parse(`"${this.own.toString('utf8', textAt, textEnd)}"`);
  }

  /** Compares eight bytes at a time. Equal floats have equal bits except for zeros, and JSON has no NUL. */
  private holds(at: number, from: number, to: number): boolean {
    const { own, ownView } = this;
    const shift = at - from;
    let index = from;
    for (; index + 8 <= to; index += 8) {
      if (view.getFloat64(index + shift, true) !== ownView.getFloat64(index, true)) return false;
    }
    while (index < to && viewed[index + shift] === own[index]) index++;
    return index === to;
  }
}

function viewOf(bytes: Buffer): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}

/** Returns the end of the line break at `at` and the blank line after it, or -1 if they are missing. */
export function blankLineEnd(bytes: Buffer, at: number, end: number): number {
  const first = bytes[at] === CR ? at + 1 : at;
  if (bytes[first] !== LF) return -1;
  const second = bytes[first + 1] === CR ? first + 2 : first + 1;
  return second < end && bytes[second] === LF ? second + 1 : -1;
}
