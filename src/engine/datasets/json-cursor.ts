import { MAX_DEPTH } from '../util/json-exact.js';
import { BadRow } from './columns.js';
import { TOO_DEEP } from './json-rows.js';
import { isTooLong, MAX_ROW_BYTES, ROW_LIMIT } from './text.js';

const TOO_LONG = `${ROW_LIMIT}\nCheck that its quotes and brackets are closed.`;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Ctrl-Z ends some Windows files.
const NOT_SPACE = /[^\s\x1a]/g;
const IN_STRING = /["\\]/g;
const IN_BRACKETS = /["{}[\]]/g;
const AFTER_WORD = /[\s,:\]}]/g;

/** Steps through JSON text of any size, and cuts values out of it. Checking them is left to `JSON.parse`. */
export class JsonCursor {
  line = 1;
  private text = '';
  private index = 0;
  /** The index of the first newline that has not been counted yet, or -1. */
  private newline = -1;

  constructor(private readonly pieces: AsyncIterator<string> | Iterator<string>) {}

  /** Returns the next character that is not a space, or '' at the end, without taking it. */
  async next(): Promise<string> {
    do {
      this.moveTo(this.find(NOT_SPACE, this.index));
      if (this.index < this.text.length) return this.text.charAt(this.index);
    } while (await this.refill());
    return '';
  }

  /** Takes the character if it comes next. */
  async take(char: string): Promise<boolean> {
    const isNext = (await this.next()) === char;
    if (isNext) this.index++;
    return isNext;
  }

  /** Returns the source of the next value, or as much of it as there is. */
  async value(): Promise<string> {
    const first = await this.next();
    let pattern = first === '"' ? IN_STRING : first === '{' || first === '[' ? IN_BRACKETS : AFTER_WORD;
    let depth = pattern === IN_BRACKETS ? 1 : 0;
    let source = '';
    let at = this.index + 1;
    for (let isClosed = false; !isClosed; ) {
      while (!isClosed && at < this.text.length) {
        at = this.find(pattern, at);
        const char = this.text[at];
        if (char === undefined) break;
        if (pattern === AFTER_WORD) isClosed = true;
        else {
          at += char === '\\' ? 2 : 1;
          if (char === '"') pattern = pattern === IN_STRING ? IN_BRACKETS : IN_STRING;
          else if (char !== '\\') depth += char === '{' || char === '[' ? 1 : -1;
          if (depth > MAX_DEPTH) throw new BadRow(TOO_DEEP);
          isClosed = depth === 0 && pattern === IN_BRACKETS;
        }
      }
      source += this.text.slice(this.index, at);
      if (source.length > MAX_ROW_BYTES) throw new BadRow(TOO_LONG);
      this.moveTo(Math.min(at, this.text.length));
      // An escaped character may be the first of the next piece.
      at -= this.text.length;
      isClosed ||= !(await this.refill());
    }
    if (isTooLong(source)) throw new BadRow(TOO_LONG);
    return source;
  }

  private find(pattern: RegExp, from: number): number {
    pattern.lastIndex = from;
    return pattern.test(this.text) ? pattern.lastIndex - 1 : this.text.length;
  }

  private moveTo(index: number): void {
    this.index = index;
    for (; this.newline !== -1 && this.newline < index; this.line++)
      this.newline = this.text.indexOf('\n', this.newline + 1);
  }

  private async refill(): Promise<boolean> {
    const piece = await this.pieces.next();
    if (piece.done) return false;
    this.text = piece.value;
    this.index = 0;
    this.newline = this.text.indexOf('\n');
    return true;
  }
}
