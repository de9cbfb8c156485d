import type { Size } from '../state/view.js';
import type { Theme } from '../widgets/line.js';
import { inForeground, stop } from './job.js';
import { Keyboard, type KeyboardEvents } from './keyboard.js';
import { Painter } from './painter.js';
import { bellWanted, themeOf } from './theme.js';
import { TtyWriter } from './tty-writer.js';

// The alternate screen, a hidden cursor, bracketed paste, and no wrapping in case the terminal finds a row wider.
const ENTER = '\x1b[?1049h\x1b[?25l\x1b[?2004h\x1b[?7l\x1b[0m';
// It first ends a synchronized frame, of which a stalled terminal may have taken only the start.
const LEAVE = '\x1b[?2026l\x1b[0m\x1b[?7h\x1b[?2004l\x1b[?25h\x1b[?1049l';
const BELL = '\x07';
const LEAVING_SIGNALS = ['SIGHUP', 'SIGTERM', 'SIGINT', 'SIGQUIT', 'SIGUSR2', 'SIGALRM', 'SIGXCPU'] as const;
/** `fg` sends no signal to a job that already runs. */
const BACKGROUND_POLL_MS = 100;

export interface TerminalEvents extends Partial<KeyboardEvents> {
  onKey(key: string): void;
  /** The screen is out of date: it was resized, cleared or suspended, or it has caught up after a stall. */
  onRedraw(): void;
  /** The terminal has gone, or a signal asks the program to leave. */
  onLost(): void;
}

/** Holds the process's terminal until `restore`, or until the process exits. Ctrl-Z and Ctrl-L end here. */
export class Terminal {
  readonly theme: Theme = themeOf();
  private state: 'held' | 'away' | 'gone' | 'restored' = 'away';
  private owesBell = false;
  private backgroundTimer: NodeJS.Timeout | undefined;
  private readonly writer = new TtyWriter({ onDrained: () => this.caughtUp(), onGone: () => this.lose() });
  private readonly painter = new Painter({ size: () => this.size(), write: (text) => this.writer.write(text) });
  private readonly keyboard = new Keyboard({
    onKey: (key) => this.press(key),
    onPaste: (keys) => this.state === 'held' && this.events.onPaste?.(keys),
  });
  private readonly onStop = (): void => this.suspend('self');
  private readonly listeners: [NodeJS.EventEmitter, string, (bytes: Buffer) => void][] = [
    [process, 'exit', () => this.restore()],
    [process, 'SIGTSTP', this.onStop],
    [process, 'SIGCONT', () => this.settle()],
    // Not stdout's `resize`, which misses a window that has shrunk and grown back.
    [process, 'SIGWINCH', () => this.repaint()],
    [process.stdin, 'data', (bytes) => this.keyboard.push(bytes)],
    [process.stdin, 'end', () => this.lose()],
    [process.stdin, 'error', () => this.lose()],
  ];

  constructor(private readonly events: TerminalEvents) {
    // These stay for good: after a hang-up every write fails, the caller's last words too.
    for (const stream of [process.stdin, process.stdout, process.stderr]) stream.on('error', ignore);
    for (const signal of LEAVING_SIGNALS) this.listeners.push([process, signal, () => events.onLost()]);
    for (const [source, name, listener] of this.listeners) source.on(name, listener);
    this.settle();
  }

  /** Whether a frame would be shown now. If not, `onRedraw` tells when, so that frames never queue. */
  get ready(): boolean {
    return this.state === 'held' && !this.writer.stalled;
  }

  size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  /** Shows rows made by `paint`, from the top down. */
  show(rows: string[][]): void {
    if (this.ready) this.painter.paint(rows);
  }

  bell(): void {
    if (!bellWanted() || this.state === 'gone' || this.state === 'restored') return;
    this.owesBell = this.writer.stalled;
    if (!this.owesBell) this.writer.write(BELL);
  }

  /** Puts the terminal back as it was. */
  restore(): void {
    if (this.state === 'restored') return;
    clearTimeout(this.backgroundTimer);
    // A hang-up arrives more than once, from the kernel and from the shell, and the caller still has to finish.
    process.on('SIGHUP', ignore);
    for (const [source, name, listener] of this.listeners) source.off(name, listener);
    this.release();
    this.state = 'restored';
    this.writer.close();
  }

  private press(key: string): void {
    if (this.state !== 'held') return;
    if (key === 'ctrl-z') this.suspend('job');
    else if (key === 'ctrl-l') this.settle();
    else this.events.onKey(key);
  }

  private suspend(whom: 'job' | 'self'): void {
    this.release();
    process.off('SIGTSTP', this.onStop);
    stop(whom);
    process.on('SIGTSTP', this.onStop);
    this.settle();
  }

  /** Takes the terminal again, whatever was done to it meanwhile, or else waits in the background. */
  private settle(): void {
    clearTimeout(this.backgroundTimer);
    if (this.state === 'gone' || this.state === 'restored') return;
    if (!inForeground()) {
      this.release();
      this.backgroundTimer = setTimeout(() => this.settle(), BACKGROUND_POLL_MS);
      return;
    }
    this.state = 'held';
    // Node skips a mode that it believes is set, though the shell may have changed it.
    process.stdin.setRawMode(false).setRawMode(true).resume();
    this.writer.write(ENTER);
    this.painter.invalidate();
    // Only the foreground hears of a resize. This makes Node read the size again, and then asks for a frame.
    queueMicrotask(() => process.emit('SIGWINCH', 'SIGWINCH'));
  }

  private release(): void {
    this.keyboard.reset();
    process.stdin.pause();
    if (this.state !== 'held') return;
    this.state = 'away';
    this.writer.discard();
    if (inForeground()) process.stdin.setRawMode(false);
    process.stdout.write(this.owesBell ? LEAVE + BELL : LEAVE);
    this.owesBell = false;
  }

  private repaint(): void {
    this.painter.invalidate();
    this.events.onRedraw();
  }

  private caughtUp(): void {
    if (this.owesBell) this.bell();
    this.events.onRedraw();
  }

  private lose(): void {
    if (this.state === 'gone' || this.state === 'restored') return;
    this.release();
    this.state = 'gone';
    // A failure to set the mode is reported at once, perhaps before the caller holds this object.
    queueMicrotask(() => this.events.onLost());
  }
}

function ignore(): void {}
