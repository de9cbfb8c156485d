import { StringDecoder } from 'node:string_decoder';
import { type Input, isCharacter, KeyDecoder, MAX_PASTED } from './key-decoder.js';

/** Keys that come closer together than this are judged together. */
const TOGETHER_MS = 5;
/** A long paste arrives in pieces, of which the last may be short. */
const PASTE_GAP_MS = 250;
/** A slow link or a script delivers a few keys at once, and a held key many that are the same. */
const MAX_TYPED_RUNS = 4;
const MAX_TYPED = 40;

export interface KeyboardEvents {
  onKey(key: string): void;
  /** The start of a paste, as keys. They may be typed into a prompt, and must not act otherwise. */
  onPaste(keys: string[]): void;
}

/** Tells typing from pasting: by the terminal's brackets, or else by how much text comes at once. */
export class Keyboard {
  private readonly utf8 = new StringDecoder();
  private readonly decoder = new KeyDecoder();
  private together: string[] = [];
  private pasteUntilMs = 0;
  private flushTimer: NodeJS.Timeout | undefined;
  private judgeTimer: NodeJS.Timeout | undefined;

  constructor(private readonly events: KeyboardEvents) {}

  push(bytes: Buffer): void {
    clearTimeout(this.flushTimer);
    this.take(this.decoder.push(this.utf8.write(bytes)));
    const { flushDelayMs } = this.decoder;
    if (flushDelayMs !== null) this.flushTimer = setTimeout(() => this.take(this.decoder.flush()), flushDelayMs);
  }

  /** Forgets what is half read. */
  reset(): void {
    clearTimeout(this.flushTimer);
    clearTimeout(this.judgeTimer);
    this.decoder.flush();
    this.together = [];
  }

  private take(inputs: Input[]): void {
    for (const input of inputs) {
      if (typeof input !== 'string') {
        this.judge();
        this.events.onPaste([...input.pasted]);
      } else if (this.together.length < MAX_PASTED) this.together.push(input);
    }
    clearTimeout(this.judgeTimer);
    if (this.together.length > 0) this.judgeTimer = setTimeout(() => this.judge(), TOGETHER_MS);
  }

  private judge(): void {
    const keys = this.together.splice(0);
    if (keys.length === 0) return;
    if (performance.now() < this.pasteUntilMs || looksPasted(keys)) {
      this.pasteUntilMs = performance.now() + PASTE_GAP_MS;
      this.events.onPaste(keys);
    } else for (const key of keys) this.events.onKey(key);
  }
}

function looksPasted(keys: string[]): boolean {
  const text = keys.filter((key) => isCharacter(key) || key === 'enter');
  return text.length > MAX_TYPED || text.filter((key, index) => key !== text[index - 1]).length > MAX_TYPED_RUNS;
}
