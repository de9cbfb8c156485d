import { Readable, Writable } from 'node:stream';
import chalk from 'chalk';
import { render, renderToString } from 'ink';
import { createContext, type ReactElement } from 'react';
import { ExitOnError } from './exit-on-error.js';
import { themedFrame } from './spans.js';
import { type Terminal, Tty } from './terminal.js';
import type { Theme } from './theme.js';

const ESC = '\x1b';
/** Ink joins a bare Esc with the key after it. In the kitty protocol's form it stays a key of its own. */
const UNAMBIGUOUS_ESC = `${ESC}[27u`;
/** Only these sequences reach Ink, which throws on some of those that it does not know. */
const NAVIGATION_KEY = new RegExp(`^${ESC}(?:[[O][A-DFH]|\\[Z|\\[[14-8]~)$`);

// Components always draw in colour, and the theme then takes away what the terminal should not show.
chalk.level = 3;

export const TerminalContext = createContext<Terminal | null>(null);

/** Runs an Ink app on the whole terminal, gives the terminal back, and returns what the app passed to `exit`. */
export async function mount<Result>(app: ReactElement, terminal: Terminal = new Tty()): Promise<Result> {
  try {
    const ink = render(
      <TerminalContext value={terminal}>
        <ExitOnError>{app}</ExitOnError>
      </TerminalContext>,
      {
        stdin: stdinOf(terminal),
        stdout: stdoutOf(terminal),
        // With `debug`, Ink writes each frame whole and at once, also when `CI` is set.
        debug: true,
        exitOnCtrlC: false,
        patchConsole: false,
        isScreenReaderEnabled: false,
      },
    );
    return (await ink.waitUntilExit()) as Result;
  } finally {
    // An error printed on the alternate screen would vanish with it.
    terminal.restore();
  }
}

/** Renders components once, for printing. */
export function renderOnce(element: ReactElement, columns: number, theme: Theme): string {
  return themedFrame(renderToString(element, { columns }), theme);
}

/** Ink reads one key at a time from this stream. The terminal sets its own modes, so Ink's requests do nothing. */
function stdinOf(terminal: Terminal): NodeJS.ReadStream {
  const stream = new Readable({ objectMode: true, read: ignore });
  terminal.on('key', (sequence) => {
    if (sequence === ESC) stream.push(UNAMBIGUOUS_ESC);
    else if (!sequence.startsWith(ESC) || NAVIGATION_KEY.test(sequence)) stream.push(sequence);
    // A stream would tell Ink only on the next tick, and a paste that came in the same read would overtake the key.
    stream.emit('readable');
  });
  const modes: object = { isTTY: true, setRawMode: ignore, ref: ignore, unref: ignore };
  return Object.assign(stream, modes) as NodeJS.ReadStream;
}

function stdoutOf(terminal: Terminal): NodeJS.WriteStream {
  const stream = new Writable({
    decodeStrings: false,
    write(frame: string, _encoding, done): void {
      if (frame.trim() !== '') terminal.show(frame);
      done();
    },
  });
  return Object.defineProperty(stream, 'columns', { get: () => terminal.size.columns }) as NodeJS.WriteStream;
}

function ignore(): void {}
