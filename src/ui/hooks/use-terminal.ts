import { type Key, useInput } from 'ink';
import { useContext, useEffect, useEffectEvent } from 'react';
import { TerminalContext } from '../terminal/mount.js';
import type { Terminal, TerminalEvents } from '../terminal/terminal.js';

const NAMES: Partial<Record<keyof Key, string>> = {
  upArrow: 'up',
  downArrow: 'down',
  leftArrow: 'left',
  rightArrow: 'right',
  pageUp: 'page-up',
  pageDown: 'page-down',
  home: 'home',
  end: 'end',
  return: 'enter',
  escape: 'escape',
  tab: 'tab',
  backspace: 'backspace',
  // Most terminals send this for Backspace.
  delete: 'backspace',
};

export function useTerminal(): Terminal {
  const terminal = useContext(TerminalContext);
  if (terminal === null) throw new Error('This component must be rendered by `mount`.');
  return terminal;
}

export function useTerminalEvent(name: Exclude<keyof TerminalEvents, 'key'>, listener: (text: string) => void): void {
  const terminal = useTerminal();
  const onEvent = useEffectEvent((text: string = '') => listener(text));
  useEffect(() => {
    terminal.on(name, onEvent);
    return () => void terminal.off(name, onEvent);
  }, [terminal, name]);
}

/** Calls `onKey` with each key's character, or with a name such as `up`, `shift-tab` or `ctrl-c`. */
export function useKeys(onKey: (key: string) => void): void {
  const terminal = useTerminal();
  useInput((input, flags) => {
    const key = nameOf(input, flags);
    if (key === 'ctrl-z') terminal.suspend();
    else if (key === 'ctrl-l') terminal.redraw();
    else onKey(key);
  });
}

function nameOf(input: string, flags: Key): string {
  if (flags.tab && flags.shift) return 'shift-tab';
  if (input === '\n') return 'enter';
  const named = Object.entries(NAMES).find(([flag]) => flags[flag as keyof Key]);
  return named?.[1] ?? (flags.ctrl ? `ctrl-${input}` : input);
}
