import { StringDecoder } from 'node:string_decoder';

export const MAX_LINE_LENGTH = 16_384;

export interface Lines {
  /** `written` includes the lines that a progress bar overwrote, and `shown` does not. Neither has empty lines. */
  written: string[];
  shown: string[];
  /** A prompt or a ready message may never end its line. */
  unfinished: string;
  /** The unfinished line has a carriage return before or after it, as a progress bar's frame does. */
  redrawn: boolean;
}

export class LineSplitter {
  private readonly decoder = new StringDecoder('utf8');
  private partial = '';

  push(chunk: Buffer): Lines {
    const text = this.partial + this.decoder.write(chunk);
    const rows = text.split('\n');
    const lastRow = rows.pop() ?? '';
    const pending = framesOf(lastRow);
    const unfinished = (pending.pop() ?? '').slice(0, MAX_LINE_LENGTH);
    // Only the next byte shows whether a carriage return overwrites the line or is part of CRLF.
    this.partial = text.endsWith('\r') ? `${unfinished}\r` : unfinished;
    if (!text.includes('\r')) {
      const lines = rows.filter((row) => row !== '');
      return { written: lines, shown: lines, unfinished, redrawn: false };
    }
    const frames = rows.map(framesOf);
    const shown = frames.flatMap((row) => row.slice(-1));
    return { written: [...frames.flat(), ...pending], shown, unfinished, redrawn: lastRow.includes('\r') };
  }
}

function framesOf(row: string): string[] {
  return row.split('\r').filter((frame) => frame !== '');
}
