import { EventEmitter } from 'node:events';
import { setImmediate } from 'node:timers/promises';
import { onTestFinished, vi } from 'vitest';
import type { Terminal, TerminalEvents } from '../../../src/ui/terminal/terminal.js';
import type { Size } from '../../../src/ui/text/size.js';
import { COLOUR, plain } from '../render.js';

/** A key, its render, the effects and their own renders each take a turn of the event loop. */
const TURNS = 12;
const STEP_MS = 50;

export class MemoryTerminal extends EventEmitter<TerminalEvents> implements Terminal {
  readonly theme = COLOUR;
  readonly bell = vi.fn();
  readonly redraw = vi.fn();
  readonly suspend = vi.fn();
  readonly restore = vi.fn();
  private frame = '';

  constructor(public size: Size) {
    super();
  }

  get screen(): string {
    return plain(this.frame);
  }

  show(frame: string): void {
    this.frame = frame;
  }

  /** Sends the bytes of each key. No time passes. */
  async type(keys: Iterable<string>): Promise<void> {
    for (const key of keys) {
      this.emit('key', key);
      await settle();
    }
  }

  /** Makes an app that still runs leave, and waits for that. */
  async lose(left: Promise<unknown>): Promise<void> {
    this.emit('lost');
    await advance(STEP_MS);
    await left;
  }
}

/** Fakes the clock for one test. React schedules its work with `setImmediate`, which stays real. */
export function fakeTimers(): void {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'performance', 'Date'] });
  onTestFinished(() => void vi.useRealTimers());
}

/** Lets React finish what is pending. */
export async function settle(): Promise<void> {
  for (let turn = 0; turn < TURNS; turn++) await setImmediate();
}

/** Moves the fake clock in steps, so that the timers that effects start also fire. */
export async function advance(timeMs: number): Promise<void> {
  await settle();
  for (let left = timeMs; left > 0; left -= STEP_MS) {
    vi.advanceTimersByTime(Math.min(left, STEP_MS));
    await settle();
  }
}
