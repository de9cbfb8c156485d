import { expect, test } from 'vitest';
import { mergeSettings, parseSettings, withCommand } from '../../../src/engine/plan/settings.js';
import { fill, placeholdersIn } from '../../../src/engine/util/placeholders.js';

test.each([
  ['500ms', 500],
  ['30', 30_000],
  ['1.5m', 90_000],
  ['1h30m', 5_400_000],
  ['none', null],
])('the duration %s', (timeout, expected) => {
  expect(parseSettings({ timeout }, null)).toEqual({ timeout: expected });
});

test.each([
  { timeout: '-1' },
  { timeout: '5x' },
  { samples: '1.5' },
  { samples: '' },
  { gpus: '0,0' },
  { gpus: '3-1' },
  { gpus: '0-2,1' },
  { gpus: '0-99999999999' },
  { 'max-error-rate': '5' },
  { rate: 'Infinity' },
])('%o is refused', (raw) => {
  expect(() => parseSettings(raw, null)).toThrow(`--${Object.keys(raw)[0]} takes`);
});

test('a later layer wins, also against another answer to the same question, and variables add up', () => {
  const preset = { samples: 10, burst: true, env: ['A=1'], concurrency: 4 };
  expect(mergeSettings([preset, { duration: 1000, rate: 5, env: ['B=2'] }])).toEqual({
    duration: 1000,
    rate: 5,
    env: ['A=1', 'B=2'],
    concurrency: 4,
  });
});

test('words after -- extend the command if they start with a dash, and otherwise replace it', () => {
  expect(withCommand({ command: ['a'] }, ['--x', '1']).command).toEqual(['a', '--x', '1']);
  expect(withCommand({ command: ['a'] }, ['b', '--x']).command).toEqual(['b', '--x']);
});

test('JSON and shell variables are no placeholders, and a value is never filled again', () => {
  expect(placeholdersIn(['{"a": {"b": 1}}', `$\u007bHOME}`, '--port={port}'])).toEqual(['port']);
  expect(
    fill(
      '{model} {port}',
      new Map([
        ['model', '{port} $&'],
        ['port', '1'],
      ]),
    ),
  ).toBe('{port} $& 1');
});

test('GPUs may be given as ranges', () => {
  expect(parseSettings({ gpus: '0-1, 4,6-6' }, null).gpus).toEqual([0, 1, 4, 6]);
});
