import { createParser, type EventSourceParser } from 'eventsource-parser';

interface EventListener {
  event(name: string | undefined, data: string): void;
  stray(line: string): void;
}

/** Splits text into server-sent events, and limits the size of the event that is still open. */
export class EventStream {
  private readonly parser: EventSourceParser;
  openBytes = 0;
  private afterCr = false;
  private afterLine = false;

  constructor(listener: EventListener) {
    this.parser = createParser({
      onEvent: ({ event, data }) => listener.event(event, data),
      onError: ({ type, line }) => (type === 'unknown-field' ? listener.stray(line ?? '') : undefined),
    });
  }

  /** Returns false if an event is longer than `maxBytes`. */
  feed(piece: string, maxBytes: number): boolean {
    const text = this.withLineFeeds(piece);
    if (text === '') return true;
    // A blank line may be split between two pieces.
    const joined = this.afterLine ? `\n${text}` : text;
    const first = joined.indexOf('\n\n');
    this.openBytes += Buffer.byteLength(first < 0 ? text : joined.slice(this.afterLine ? 1 : 0, first + 1));
    if (this.openBytes > maxBytes) return false;
    if (first >= 0) this.openBytes = Buffer.byteLength(joined.slice(joined.lastIndexOf('\n\n') + 2));
    this.afterLine = text.endsWith('\n');
    this.parser.feed(text);
    return true;
  }

  /** The last event may lack its blank line. */
  flush(): void {
    this.parser.feed('\n\n');
  }

  /** The parser holds back a CR at the end of a read, which would give its event the time of the next one. */
  private withLineFeeds(piece: string): string {
    if (piece === '') return piece;
    const text = this.afterCr && piece[0] === '\n' ? piece.slice(1) : piece;
    this.afterCr = piece.endsWith('\r');
    return text.includes('\r') ? text.replace(/\r\n?/g, '\n') : text;
  }
}
