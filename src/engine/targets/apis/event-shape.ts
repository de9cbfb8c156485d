import { closingQuote } from '../../util/json-depth.js';
import { isRecord } from '../../util/values.js';
import { parseJson } from '../json.js';
import type { Json } from './api-adapter.js';
import { soleText } from './openai-reply.js';

const TEXT_FIELD = /"(?:content|text|reasoning_content|reasoning|arguments)": ?"(?!")/;
const PROBE = '\0';
/** Longer events are rare, and gain little. */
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
 * The bytes around the text of an event. A stream's events mostly differ in nothing else, and one that has the same
 * bytes around any JSON string means the same with that text. So its text is only copied, to be parsed with others.
 */
export class EventShape {
  /** What comes before the text, what comes after it, and the texts that have been gathered. */
  private readonly own: Buffer;
  private readonly ownView: DataView;
  private readonly afterAt: number;
  private readonly textAt: number;
  private textEnd: number;

  /** `index` is the choice to which the text belongs. */
  private constructor(
    readonly index: number,
    before: string,
    after: string,
  ) {
    this.own = Buffer.allocUnsafe(Buffer.byteLength(before + after) + TEXT_BYTES);
    this.ownView = viewOf(this.own);
    this.afterAt = this.own.write(before);
    this.textAt = this.afterAt + this.own.write(after, this.afterAt);
    this.textEnd = this.textAt;
  }

  /** The shape of an event's data, which has been parsed to `body`, if it brings one string of text and no count. */
  static of(json: string, body: Json): EventShape | null {
    const sole = json.length > MAX_LENGTH || json.includes('\n') ? null : soleText(body);
    const field = sole && TEXT_FIELD.exec(json);
    if (!field || sole.text === PROBE) return null;
    // In valid JSON, a letter, a quote and a colon end a key. So the next quote opens a value.
    const start = field.index + field[0].length;
    const [before, after] = [json.slice(0, start), json.slice(closingQuote(json, start - 1))];
    // That value is the text, and all of it, if another one in its place comes out as the text.
    const probed = parseJson(`${before}\\u0000${after}`);
    return isRecord(probed) && soleText(probed)?.text === PROBE ? new EventShape(sole.index, before, after) : null;
  }

  /** `release` should be called, or the next event may find no room. */
  get isNearlyFull(): boolean {
    return this.textEnd - this.textAt > TEXT_BYTES * 0.75;
  }

  /** Gathers the text of the event at `start` and returns its end, if it is whole and has this shape. Otherwise -1. */
  take(bytes: Buffer, start: number, end: number): number {
    const { own, afterAt, textAt } = this;
    if (start + 5 + textAt > end) return -1;
    if (bytes !== viewed) [viewed, view] = [bytes, viewOf(bytes)];
    if (view.getInt32(start, true) !== DATA || bytes[start + 4] !== COLON) return -1;
    let at = start + (bytes[start + 5] === SPACE ? 6 : 5);
    if (!this.holds(at, 0, afterAt)) return -1;
    at += afterAt;
    // The rest of a character would join the end of the text before it.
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

  /** The texts that have been gathered since the last call. */
  release(): string {
    const { textAt, textEnd } = this;
    this.textEnd = textAt;
    return textEnd === textAt ? '' : JSON.parse(`"${this.own.toString('utf8', textAt, textEnd)}"`);
  }

  /** Compares eight bytes at a time. Equal floats have equal bits, but for zeros, and JSON has no NUL. */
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

/** Where a line's end at `at` and the blank line after it end, or -1 if they are not there. */
export function blankLineEnd(bytes: Buffer, at: number, end: number): number {
  const first = bytes[at] === CR ? at + 1 : at;
  if (bytes[first] !== LF) return -1;
  const second = bytes[first + 1] === CR ? first + 2 : first + 1;
  return second < end && bytes[second] === LF ? second + 1 : -1;
}
