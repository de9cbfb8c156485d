import { Text, useApp } from 'ink';
import { createElement } from 'react';
import { expect, test } from 'vitest';
import { useKeys, useTerminalEvent } from '../../../src/ui/hooks/use-terminal.js';
import { mount } from '../../../src/ui/terminal/mount.js';
import { MemoryTerminal, settle } from '../apps/memory-terminal.js';

/** Sends all the keys and pastes at once, and returns what an app hears. */
async function heard(
  sequences: (string | { paste: string })[],
  terminal = new MemoryTerminal({ columns: 20, rows: 2 }),
) {
  const names: string[] = [];
  function Listener() {
    const { exit } = useApp();
    useKeys((name) => names.push(name));
    useTerminalEvent('paste', (text) => names.push(text));
    useTerminalEvent('lost', () => exit());
    return createElement(Text, null, 'listening');
  }
  const left = mount(createElement(Listener), terminal);
  await settle();
  for (const sequence of sequences) {
    if (typeof sequence === 'string') terminal.emit('key', sequence);
    else terminal.emit('paste', sequence.paste);
  }
  await settle();
  terminal.emit('lost');
  await left;
  return names;
}

test.each([
  ['up', '\x1b[A', '\x1bOA'],
  ['down', '\x1b[B', '\x1bOB'],
  ['right', '\x1b[C', '\x1bOC'],
  ['left', '\x1b[D', '\x1bOD'],
  ['home', '\x1b[H', '\x1bOH', '\x1b[1~', '\x1b[7~'],
  ['end', '\x1b[F', '\x1bOF', '\x1b[4~', '\x1b[8~'],
  ['page-up', '\x1b[5~'],
  ['page-down', '\x1b[6~'],
  ['tab', '\t'],
  ['shift-tab', '\x1b[Z'],
  ['enter', '\r', '\n'],
  ['backspace', '\x7f', '\b'],
  ['ctrl-c', '\x03'],
  ['ctrl-u', '\x15'],
])('every form of the key %s has that name', async (name, ...sequences) => {
  expect(await heard(sequences)).toEqual(sequences.map(() => name));
});

test('characters arrive one by one, as they are', async () => {
  const keys = [...'jjX?/+[1 é日👍'];
  expect(await heard(keys)).toEqual(keys);
});

test('a paste keeps its place among the keys that arrive with it', async () => {
  expect(await heard(['/', { paste: 'loss' }, '\r'])).toEqual(['/', 'loss', 'enter']);
});

test('Esc stays apart from the key after it', async () => {
  expect(await heard(['\x1b', 'x', '\x1b', '\x1b', '\x1b[A'])).toEqual(['escape', 'x', 'escape', 'escape', 'up']);
});

test('an unknown sequence is no key, and does not stop the next', async () => {
  expect(await heard(['\x1bOP', '\x1b[1;5S', '\x1b[[A', '\x1b[999~', '\x1b[', 'q'])).toEqual(['q']);
});

test('Ctrl-L and Ctrl-Z go to the terminal instead of the app', async () => {
  const terminal = new MemoryTerminal({ columns: 20, rows: 2 });
  expect(await heard(['\x0c', '\x1a', '\x0c'], terminal)).toEqual([]);
  expect([terminal.redraw.mock.calls.length, terminal.suspend.mock.calls.length]).toEqual([2, 1]);
});
