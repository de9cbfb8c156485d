import { afterEach, expect, test } from 'vitest';
import { themedFrame } from '../../../src/ui/terminal/spans.js';
import { prefer, type Theme, themeOf } from '../../../src/ui/terminal/theme.js';

const COLOUR: Theme = { colour: true, ascii: false, theme: 'dark' };

afterEach(() => prefer({}));

test.each<[NodeJS.ProcessEnv, Partial<Theme>]>([
  [{ LANG: 'en_US.utf8' }, {}],
  [{ LANG: 'en_US.UTF-8', LC_ALL: 'C' }, { ascii: true }],
  [{ LANG: 'C', LC_CTYPE: 'UTF-8', LC_ALL: '' }, {}],
  [{ LANG: 'de_DE.ISO-8859-1' }, { ascii: true }],
  [{}, {}],
  [{ TMUX: 'socket,1,0' }, { ascii: true }],
  [{ NO_COLOR: '1' }, { colour: false }],
  [{ NO_COLOR: '', COLORFGBG: '15;0' }, {}],
  [{ COLORFGBG: '0;default;15' }, { theme: 'light' }],
])('the look follows %o', (env, expected) => {
  expect(themeOf(env)).toEqual({ ...COLOUR, ...expected });
});

test('a preference beats the environment', () => {
  prefer({ colour: 'on', ascii: 'off', theme: 'dark' });
  expect(themeOf({ NO_COLOR: '1', LANG: 'C', COLORFGBG: '0;15' })).toEqual(COLOUR);
});

test('only well-formed colours pass, and without colour only the selection', () => {
  const row = '\x1b[1;38;5;208ma\x1b[0mb\x07\x1b[7mc\x1b[27m';
  expect(themedFrame(row, COLOUR)).toBe('\x1b[1;38;5;208ma\x1b[0mb\x1b[7mc\x1b[0m');
  expect(themedFrame(row, { ...COLOUR, colour: false })).toBe('ab\x1b[7mc\x1b[0m');
  expect(themedFrame('a\x1b[2J\x9b', COLOUR)).not.toMatch(/\p{Cc}/u);
});

test('a light theme has a darker yellow', () => {
  expect(themedFrame('\x1b[33ma\x1b[39m', { ...COLOUR, theme: 'light' })).toBe('\x1b[38;5;130ma\x1b[0m');
});
