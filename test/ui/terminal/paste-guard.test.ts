import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { PasteGuard } from '../../../src/ui/terminal/paste-guard.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** What comes of reads, where a number is a unresponsive in milliseconds. */
function heard(...reads: (string | number)[]) {
  const events: string[] = [];
  const guard = new PasteGuard({ onKey: (key) => events.push(key), onPaste: (text) => events.push(`pasted ${text}`) });
  for (const read of [...reads, 100]) {
    if (typeof read === 'number') vi.advanceTimersByTime(read);
    else guard.push(read);
  }
  return events;
}

test('finds the same keys however the reads are cut, and none in a paste', () => {
  const before = ['j', 'j', '\x1b[A', 'p', '\x1bOB'];
  const after = ['\x1bOP', '\x1b[1;5S', '\t', '\x1b[5~', '\x1b', '\x1b[Z', '\x03'];
  const input = `${before.join('')}\x1b[200~Xy\x03\x1b[Aq\x1b[201~${after.join('')}`;
  for (let step = 1; step <= input.length; step++) {
    const reads = input.match(new RegExp(`.{1,${step}}`, 'gs')) ?? [];
    expect(heard(...reads)).toEqual([...before, 'pasted Xy[Aq', ...after]);
    expect(vi.getTimerCount()).toBe(0);
  }
});

test.each<[string, (string | number)[], string[]]>([
  ['a lone escape', ['\x1b'], ['\x1b']],
  ['a sequence that a slow link has cut', ['\x1b', 20, '[', 500, 'A'], ['\x1b[A']],
  ['a few keys in one read', ['jxy\r'], [...'jxy\r']],
  ['a held key on a slow link', [`${'j'.repeat(20)}p`], [...'j'.repeat(20), 'p']],
  ['fast typing', [...'stop X'].flatMap((key) => [key, 30]), [...'stop X']],
  ['characters beyond ASCII', ['é👍'], ['é', '👍']],
  ['a paste without brackets', ['python x.py'], ['pasted python x.py']],
  ['one that trickles in', [...'stop X'].flatMap((key) => [key, 1]), ['pasted stop X']],
  ['its late tail, then a key', ['python', 100, 'Xy', 1000, 'q'], ['pasted python', 'pasted Xy', 'q']],
  ['keys around a bracketed paste', ['/\x1b[200~one\rXy\x1b[201~\r'], ['/', 'pasted one', '\r']],
  ['a slow bracketed paste', ['\x1b[200~X', 2000, 'y\x1b[201~'], ['pasted Xy']],
  ['a paste that never ends, then a key', ['\x1b[200~Xy', 5000, 'q'], ['q']],
])('tells typing from pasting: %s', (_name, reads, expected) => {
  expect(heard(...reads)).toEqual(expected);
});

test('only the start of a huge paste is kept, and its end is still found', () => {
  const reads = Array.from({ length: 50 }, () => 'Xy'.repeat(2000));
  expect(heard('\x1b[200~', ...reads, '\x1b[20', '1~q')).toEqual([`pasted ${'Xy'.repeat(250)}`, 'q']);
});
