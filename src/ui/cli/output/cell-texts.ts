import { UNKNOWN } from '../../../engine/util/format.js';
import { ONE_LINE_LENGTH, oneLine } from '../../../engine/util/text.js';
import { cellsOf } from '../../text/cells.js';

const SPACE = 0x20;
const TILDE = 0x7e;

/** The texts of a table's column, made safe for a terminal and measured. A table may have 100,000 rows. */
export class CellTexts {
  widest = 0;
  empty = true;
  private readonly texts: string[] = [];
  private oneCellEach = true;

  constructor(private readonly maxLength = ONE_LINE_LENGTH) {}

  add(given: string): void {
    const isPlain = given === UNKNOWN || (given.length <= this.maxLength && isTrimmedAscii(given));
    const text = isPlain ? given : oneLine(given, this.maxLength);
    const width = isPlain ? text.length : cellsOf(text);
    this.texts.push(text);
    this.widest = Math.max(this.widest, width);
    this.oneCellEach &&= width === text.length;
    this.empty &&= text === '' || text === UNKNOWN;
  }

  at(row: number): string {
    return this.texts[row] ?? '';
  }

  widthOf(text: string): number {
    return this.oneCellEach ? text.length : cellsOf(text);
  }
}

/** For short texts, this loop is several times faster than a regular expression. */
function isTrimmedAscii(text: string): boolean {
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code < SPACE || code > TILDE || (code === SPACE && (index === 0 || index === text.length - 1))) return false;
  }
  return true;
}
