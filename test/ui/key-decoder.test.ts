import { expect, onTestFinished, test, vi } from 'vitest';
import { KeyDecoder } from '../../src/ui/terminal/key-decoder.js';
import { Keyboard } from '../../src/ui/terminal/keyboard.js';

test('finds the same keys however the reads are cut, and none in a paste or an unknown sequence', () => {
  const input = 'jj\x1b[Ap\x1bOB\x1b[200~Xy\x03\x1b[Aq\x1b[201~\x1bOP\x1b[1;5S\t\x1b[5~\x1b\x1b[Z\x03';
  const expected = [
    'j',
    'j',
    'up',
    'p',
    'down',
    { pasted: 'Xy[Aq' },
    'tab',
    'page-up',
    'escape',
    'shift-tab',
    'ctrl-c',
  ];
  for (let step = 1; step <= input.length; step++) {
    const decoder = new KeyDecoder();
    const keys = [];
    for (let at = 0; at < input.length; at += step) keys.push(...decoder.push(input.slice(at, at + step)));
    expect(keys).toEqual(expected);
    expect(decoder.flushDelayMs).toBeNull();
  }
});

test('a lone escape is the Esc key once nothing follows', () => {
  const decoder = new KeyDecoder();
  expect(decoder.push('\x1b')).toEqual([]);
  expect(decoder.flushDelayMs).not.toBeNull();
  expect(decoder.flush()).toEqual(['escape']);
});

test('a paste that never ends does not lock the keys', () => {
  const decoder = new KeyDecoder();
  expect([...decoder.push('\x1b[200~Xy'), ...decoder.flush(), ...decoder.push('q')]).toEqual(['q']);
});

/** What comes of reads, where a number is a silence in milliseconds. */
function heard(...reads: (string | Buffer | number)[]) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const events: string[] = [];
  const keyboard = new Keyboard({
    onKey: (key) => events.push(key),
    onPaste: (keys) => events.push(`pasted ${keys.join('')}`),
  });
  for (const read of [...reads, 100]) {
    if (typeof read === 'number') vi.advanceTimersByTime(read);
    else keyboard.push(Buffer.from(read));
  }
  return events;
}

test.each<[string, (string | Buffer | number)[], string[]]>([
  ['a few keys in one read', ['jxy\r'], ['j', 'x', 'y', 'enter']],
  ['a held key on a slow link', [`${'j'.repeat(20)}p`], [...'j'.repeat(20), 'p']],
  ['fast typing', [...'stop X'].flatMap((key) => [key, 30]), [...'stop X']],
  ['a character cut in two', [Buffer.from([0xc3]), Buffer.from([0xa9])], ['é']],
  ['a paste without brackets', ['python x.py'], ['pasted python x.py']],
  ['one that trickles in', [...'stop X'].flatMap((key) => [key, 1]), ['pasted stop X']],
  ['its late tail, then a key', ['python', 100, 'Xy', 1000, 'q'], ['pasted python', 'pasted Xy', 'q']],
  ['keys around a bracketed paste', ['/\x1b[200~one\rXy\x1b[201~\r'], ['/', 'pasted one', 'enter']],
])('tells typing from pasting: %s', (_name, reads, expected) => {
  expect(heard(...reads)).toEqual(expected);
});
