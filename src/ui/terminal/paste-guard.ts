const ESC = '\x1b';
const PASTE_START = `${ESC}[200~`;
const BRACKETED_PASTE = new RegExp(`${ESC}\\[200~(.*?)${ESC}\\[201~`, 's');
/** An escape sequence or one character. */
const KEY = new RegExp(`${ESC}(?:\\[\\[?[0-?]*[ -/]*[@-~]?|O[ -~]?)?|.`, 'gsu');
const UNFINISHED_SEQUENCE = new RegExp(`${ESC}(?:\\[[0-?]*|O)$`);
const MAX_PASTED = 500;

/** Keys that come closer together than this are judged together. */
const TOGETHER_MS = 5;
/** A long paste arrives in pieces, of which the last may be short. */
const PASTE_GAP_MS = 250;
/** A slow link or a script delivers a few keys at once, and a held key delivers many that are the same. */
const MAX_TYPED_RUNS = 4;
const MAX_TYPED = 40;

interface PasteGuardEvents {
  /** Gets the bytes of one key. */
  onKey(sequence: string): void;
  /** Gets the start of a paste. It may be typed into a prompt, and must not act otherwise. */
  onPaste(text: string): void;
}

/** Keeps pasted text from acting as keys. It knows a paste by the terminal's brackets, or by how much comes at once. */
export class PasteGuard {
  private waiting = '';
  private pasteUntilMs = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly events: PasteGuardEvents) {}

  push(text: string): void {
    let rest = this.waiting + text;
    for (let paste = BRACKETED_PASTE.exec(rest); paste !== null; paste = BRACKETED_PASTE.exec(rest)) {
      this.release(rest.slice(0, paste.index));
      this.events.onPaste((paste[1] ?? '').slice(0, MAX_PASTED).replace(/[\r\n].*|\p{C}/gsu, ''));
      rest = rest.slice(paste.index + paste[0].length);
    }
    this.reset();
    this.waiting = rest.length > 2 * MAX_PASTED ? rest.slice(0, MAX_PASTED) + rest.slice(-MAX_PASTED) : rest;
    if (rest !== '') this.timer = setTimeout(() => this.giveUpWaiting(), waitMs(rest));
  }

  /** Forgets what is half read. */
  reset(): void {
    clearTimeout(this.timer);
    this.waiting = '';
  }

  /** A paste whose end was lost is dropped. */
  private giveUpWaiting(): void {
    const [typed = ''] = this.waiting.split(PASTE_START);
    this.reset();
    this.release(typed);
  }

  private release(text: string): void {
    const keys = text.match(KEY);
    if (keys === null) return;
    if (performance.now() < this.pasteUntilMs || looksPasted(keys)) {
      this.pasteUntilMs = performance.now() + PASTE_GAP_MS;
      this.events.onPaste(keys.filter((key) => !key.startsWith(ESC)).join(''));
    } else for (const key of keys) this.events.onKey(key);
  }
}

/** A slow link can split an escape sequence, whose second half would then act as letters. */
function waitMs(text: string): number {
  if (text.includes(PASTE_START)) return 5000;
  if (UNFINISHED_SEQUENCE.test(text)) return 1000;
  return text.endsWith(ESC) ? 30 : TOGETHER_MS;
}

function looksPasted(keys: string[]): boolean {
  const text = keys.filter((key) => /^[\P{C}\r\n]$/u.test(key));
  return text.length > MAX_TYPED || text.filter((key, index) => key !== text[index - 1]).length > MAX_TYPED_RUNS;
}
