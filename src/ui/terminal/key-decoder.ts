const PASTE_START = '\x1b[200~';
const PASTE_END = '\x1b[201~';
export const MAX_PASTED = 500;
const NAMES: Record<string, string> = {
  '\x03': 'ctrl-c',
  '\x0c': 'ctrl-l',
  '\x15': 'ctrl-u',
  '\x1a': 'ctrl-z',
  '\r': 'enter',
  '\n': 'enter',
  '\x7f': 'backspace',
  '\b': 'backspace',
  '\t': 'tab',
  '\x1b[Z': 'shift-tab',
  '\x1b[A': 'up',
  '\x1b[B': 'down',
  '\x1b[C': 'right',
  '\x1b[D': 'left',
  '\x1bOA': 'up',
  '\x1bOB': 'down',
  '\x1bOC': 'right',
  '\x1bOD': 'left',
  '\x1b[5~': 'page-up',
  '\x1b[6~': 'page-down',
  '\x1b[H': 'home',
  '\x1bOH': 'home',
  '\x1b[1~': 'home',
  '\x1b[F': 'end',
  '\x1bOF': 'end',
  '\x1b[4~': 'end',
};
// What follows an escape in a whole sequence, and in one that a later read may complete.
const WHOLE = /^(?:\[\[[A-E]|\[[0-?]*[ -/]*[@-~]|O[ -~])/;
const UNFINISHED = /^(?:\[[0-?]{0,32}[ -/]{0,4}|O)?$/;

/** A key's name or character, or the printable start of the first line of a bracketed paste. */
export type Input = string | { pasted: string };

export function isCharacter(key: string): boolean {
  return /^\P{C}$/u.test(key);
}

/** Turns what a terminal sends into keys and pastes, however it is split into reads. */
export class KeyDecoder {
  private held = '';
  private pasting = false;
  private pasted = '';

  /** How long silence must last before `flush` is due; `null` when nothing waits. */
  get flushDelayMs(): number | null {
    if (this.pasting) return 5000;
    if (this.held === '') return null;
    return this.held === '\x1b' ? 50 : 1000;
  }

  push(text: string): Input[] {
    const keys: Input[] = [];
    let rest = this.held + text;
    while (rest !== '') {
      if (this.pasting) {
        const end = rest.indexOf(PASTE_END);
        this.pasting = end < 0;
        const length = this.pasting ? Math.max(0, rest.length + 1 - PASTE_END.length) : end;
        this.pasted = (this.pasted + rest.slice(0, length)).slice(0, MAX_PASTED);
        rest = rest.slice(this.pasting ? length : end + PASTE_END.length);
        if (this.pasting) break;
        keys.push({ pasted: this.pasted.replace(/[\r\n].*|\p{C}/gsu, '') });
        this.pasted = '';
        continue;
      }
      const token = firstToken(rest);
      if (token === null) break;
      rest = rest.slice(token.length);
      if (token === PASTE_START) this.pasting = true;
      else if (token === '\x1b') keys.push('escape');
      else if (isCharacter(token) || token in NAMES) keys.push(NAMES[token] ?? token);
    }
    this.held = rest;
    return keys;
  }

  /** Gives up waiting: a lone escape was the Esc key, and a paste whose end was lost is over. */
  flush(): string[] {
    const keys = this.held === '\x1b' && !this.pasting ? ['escape'] : [];
    this.held = '';
    this.pasting = false;
    this.pasted = '';
    return keys;
  }
}

function firstToken(text: string): string | null {
  if (!text.startsWith('\x1b')) return String.fromCodePoint(text.codePointAt(0) ?? 0);
  const after = text.slice(1, 64);
  return UNFINISHED.test(after) ? null : `\x1b${WHOLE.exec(after)?.[0] ?? ''}`;
}
