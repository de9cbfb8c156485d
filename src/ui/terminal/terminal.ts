import { EventEmitter } from 'node:events';
import type { Size } from '../text/size.js';
import { inForeground, stop } from './job-control.js';
import { Painter } from './painter.js';
import { PasteGuard } from './paste-guard.js';
import { bellWanted, type Theme, themeOf } from './theme.js';
import { TtyWriter } from './tty-writer.js';

// The alternate screen, a hidden cursor, bracketed paste, and no wrapping in case the terminal finds a row wider.
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?7l\x1b[0m';
// It first ends a synchronized frame, of which a stalled terminal may have taken only the start. It then clears the
// screen, since tmux moves what is left there into the scrollback if the pane was resized.
const LEAVE = '\x1b[?2026l\x1b[0m\x1b[H\x1b[2J\x1b[?7h\x1b[?2004l\x1b[?25h\x1b[?1049l';
const BELL = '\x07';
const LEAVING_SIGNALS = ['SIGHUP', 'SIGTERM', 'SIGINT', 'SIGQUIT', 'SIGUSR2', 'SIGALRM', 'SIGXCPU'] as const;
/** `fg` sends no signal to a job that already runs. */
const BACKGROUND_POLL_MS = 100;

export interface TerminalEvents {
  /** The bytes of one key that was typed. */
  key: [sequence: string];
  paste: [text: string];
  resize: [];
  /** The terminal has gone, or a signal asks the program to leave. It is heard only once. */
  lost: [];
}

/** What an app needs of the terminal that it fills. */
export interface Terminal extends EventEmitter<TerminalEvents> {
  readonly theme: Theme;
  readonly size: Size;
  /** Shows a frame from the top down. If the terminal cannot take it now, it gets only the latest frame later. */
  show(frame: string): void;
  bell(): void;
  /** Clears the screen and shows the latest frame again. */
  redraw(): void;
  /** Stops the job as Ctrl-Z does, and returns once it is continued. */
  suspend(): void;
  /** Puts the terminal back as it was. */
  restore(): void;
}

/** Holds the process's own terminal until `restore`, or until the process exits. */
export class Tty extends EventEmitter<TerminalEvents> implements Terminal {
  readonly theme: Theme = themeOf();
  size: Size = sizeNow();
  private state: 'held' | 'away' | 'gone' | 'restored' = 'away';
  private frame = '';
  private owesBell = false;
  private lossWasHeard = false;
  private backgroundTimer: NodeJS.Timeout | undefined;
  private readonly writer = new TtyWriter({ onDrained: () => this.caughtUp(), onGone: () => this.lose() });
  private readonly painter = new Painter(this.theme);
  private readonly pasteGuard = new PasteGuard({
    onKey: (sequence) => this.emit('key', sequence),
    onPaste: (text) => this.emit('paste', text),
  });
  private readonly onStop = (): void => this.suspend('self');
  private readonly sources: [NodeJS.EventEmitter, string, (text: string) => void][] = [
    [process, 'exit', () => this.restore()],
    [process, 'SIGTSTP', this.onStop],
    [process, 'SIGCONT', () => this.redraw()],
    // Not stdout's `resize`, which misses a window that has shrunk and grown back.
    [process, 'SIGWINCH', () => this.resized()],
    [process.stdin.setEncoding('utf8'), 'data', (text) => this.pasteGuard.push(text)],
    [process.stdin, 'end', () => this.lose()],
    [process.stdin, 'error', () => this.lose()],
  ];

  constructor() {
    super();
    // These handlers are never removed, because after a hang-up every write fails, including the caller's last one.
    for (const stream of [process.stdin, process.stdout, process.stderr])
      stream.off('error', ignore).on('error', ignore);
    for (const signal of LEAVING_SIGNALS) this.sources.push([process, signal, () => this.announceLoss()]);
    for (const [source, name, listener] of this.sources) source.on(name, listener);
    this.redraw();
  }

  show(frame: string): void {
    this.frame = frame;
    // A component that measures itself renders twice in a row, and only the second frame is worth painting.
    queueMicrotask(() => this.paint());
  }

  bell(): void {
    if (!bellWanted() || this.state === 'gone' || this.state === 'restored') return;
    this.owesBell = this.writer.stalled;
    if (!this.owesBell) this.writer.write(BELL);
  }

  restore(): void {
    if (this.state === 'restored') return;
    clearTimeout(this.backgroundTimer);
    // A hang-up arrives more than once, from the kernel and from the shell, and the caller still has to finish.
    process.off('SIGHUP', ignore).on('SIGHUP', ignore);
    for (const [source, name, listener] of this.sources) source.off(name, listener);
    this.release();
    this.state = 'restored';
    this.writer.close();
  }

  suspend(whom: 'job' | 'self' = 'job'): void {
    this.release();
    process.off('SIGTSTP', this.onStop);
    stop(whom);
    process.on('SIGTSTP', this.onStop);
    this.redraw();
  }

  /** Takes the terminal again, whatever was done to it meanwhile, or else waits in the background. */
  redraw(): void {
    clearTimeout(this.backgroundTimer);
    if (this.state === 'gone' || this.state === 'restored') return;
    if (!inForeground()) {
      this.release();
      this.backgroundTimer = setTimeout(() => this.redraw(), BACKGROUND_POLL_MS);
      return;
    }
    this.state = 'held';
    // Node skips a mode that it believes is set, though the shell may have changed it.
    process.stdin.setRawMode(false).setRawMode(true).resume();
    this.writer.write(ENTER);
    this.painter.invalidate();
    // Only the foreground hears of a resize. This makes Node read the size again, and then shows a frame.
    queueMicrotask(() => process.emit('SIGWINCH', 'SIGWINCH'));
  }

  private release(): void {
    this.pasteGuard.reset();
    process.stdin.pause();
    if (this.state !== 'held') return;
    this.state = 'away';
    this.writer.discard();
    if (inForeground()) process.stdin.setRawMode(false);
    process.stdout.write(this.owesBell ? LEAVE + BELL : LEAVE);
    this.owesBell = false;
  }

  private resized(): void {
    const size = sizeNow();
    this.painter.invalidate();
    if (size.columns !== this.size.columns || size.rows !== this.size.rows) {
      this.size = size;
      this.frame = '';
      this.emit('resize');
    } else this.paint();
  }

  private paint(): void {
    if (this.state !== 'held' || this.writer.stalled || this.frame === '') return;
    this.writer.write(this.painter.paint(this.frame, this.size));
  }

  private caughtUp(): void {
    if (this.owesBell) this.bell();
    this.paint();
  }

  private lose(): void {
    if (this.state === 'gone' || this.state === 'restored') return;
    this.release();
    this.state = 'gone';
    // A failure to set the mode is reported at once, perhaps before the caller holds this object.
    queueMicrotask(() => this.announceLoss());
  }

  /** A hang-up arrives as signals and as the end of the input, all before React has rendered the first. */
  private announceLoss(): void {
    this.lossWasHeard ||= this.emit('lost');
  }
}

function sizeNow(): Size {
  return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
}

function ignore(): void {}
