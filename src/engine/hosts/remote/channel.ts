import type { Readable, Writable } from 'node:stream';
import { stringifyExact } from '../../util/json-exact.js';
import { onLines } from '../../util/json-lines.js';
import { orNull } from '../../util/system-files.js';

/** A request may hold images. */
const MAX_LINE_LENGTH = 256 * 1024 * 1024;
const BACKED_UP_BYTES = 1024 * 1024;
const TICK_MS = 500;

/** Carries JSON lines between an engine and an agent, and notices when the other side has fallen silent. */
export class Channel<Incoming, Outgoing> {
  silenceMs = 0;
  private padding = '';
  private unsent = '';
  private watchdog: NodeJS.Timeout | undefined;

  constructor(
    input: Readable,
    private readonly output: Writable,
    onMessage: (message: Incoming) => void,
    parse: (line: string) => unknown = JSON.parse,
  ) {
    for (const stream of [input, output]) stream.on('error', () => undefined);
    onLines(input, MAX_LINE_LENGTH, (line) => {
      // A login script may print to the same stream.
      const message = line.startsWith('{') ? orNull(() => parse(line)) : null;
      if (message !== null) onMessage(message as Incoming);
    });
    input.on('data', () => {
      this.silenceMs = 0;
    });
  }

  get isBackedUp(): boolean {
    return this.output.writableLength > BACKED_UP_BYTES;
  }

  /** The messages of one turn of the event loop go out in one write. */
  send(message: Outgoing): void {
    if (this.unsent === '') setImmediate(() => this.flush());
    this.unsent += `${stringifyExact(message)}\n`;
  }

  /** Follows each write with a blank line of this length, which pushes it through a link that holds small packets back. */
  pad(bytes: number): void {
    this.padding = bytes === 0 ? '' : `${' '.repeat(bytes)}\n`;
  }

  /** The watchdog counts ticks, so time for which this process was itself frozen is not held against the other. */
  watch(limitMs: number, onSilent: () => void): void {
    this.watchdog = setInterval(() => {
      this.silenceMs += TICK_MS;
      if (this.silenceMs >= limitMs) onSilent();
    }, TICK_MS);
  }

  stopWatching(): void {
    clearInterval(this.watchdog);
  }

  private flush(): void {
    if (this.output.writable) this.output.write(this.unsent + this.padding);
    this.unsent = '';
  }
}
