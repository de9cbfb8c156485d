import fc from 'fast-check';
import stringWidth from 'string-width';
import { afterEach, expect, test } from 'vitest';
import { callsForBell } from '../../src/ui/hooks/use-bell.js';
import { pickerLines } from '../../src/ui/screens/picker.js';
import { Painter, piecesOf } from '../../src/ui/terminal/painter.js';
import { prefer, themeOf } from '../../src/ui/terminal/theme.js';
import { cellsOf, hasSureWidth } from '../../src/ui/text/cells.js';
import { paint, styled, type Theme } from '../../src/ui/widgets/line.js';
import { sampleSnapshot } from './sample-view.js';

const COLOUR: Theme = { colour: true, ascii: false, theme: 'dark' };
const ASCII: Theme = { ...COLOUR, ascii: true };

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

test('paints only well-formed colours, and without colour only the selection', () => {
  const line = [{ text: 'a', sgr: '1;38;5;208' }, { text: 'b', sgr: '0m\x1b[2J' }, styled('inverse', 'c')];
  expect(paint(line, 9, COLOUR)).toBe('\x1b[1;38;5;208ma\x1b[0mb\x1b[7mc\x1b[27m');
  expect(paint(line, 9, { ...COLOUR, colour: false })).toBe('ab\x1b[7mc\x1b[27m');
  expect(paint([styled('warning', 'a')], 9, { ...COLOUR, theme: 'light' })).toBe('\x1b[38;5;130ma\x1b[39m');
});

test('ASCII keeps the shapes, and every width', () => {
  expect(paint(['━ █▌░╎ ▁▄█ ⣀⠉⣿ ↑– é日本 tail'], 26, { ...ASCII, colour: false })).toBe("= #=.| _-# .': ^- e???? t~");
  const texts = fc.string({ unit: fc.oneof(fc.string({ unit: 'grapheme', maxLength: 1 }), fc.constant('█⣿👍🏽⚠️')) });
  const property = fc.property(texts, fc.nat(30), (text, width) => {
    const plain = paint([text], width, { ...ASCII, colour: false });
    expect(plain).toMatch(/^[ -~]*$/);
    expect(plain).toHaveLength(cellsOf(paint([text], width, { ...COLOUR, colour: false })));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('the quick count of cells agrees with the thorough one', () => {
  const sure = Array.from({ length: 0x3100 }, (_, code) => String.fromCharCode(code)).filter(hasSureWidth);
  expect(sure).toContain('⣿');
  expect(sure.filter((character) => cellsOf(character) !== stringWidth(character))).toEqual([]);
});

test('an emoji is cut to its base, and its row is drawn whole with each piece in its place', () => {
  const sent: string[] = [];
  const painter = new Painter({ size: () => ({ columns: 9, rows: 2 }), write: (text) => sent.push(text) });
  for (const count of ['1', '2']) painter.paint([piecesOf(paint(['👩‍👩‍👧👍🏽', styled('bold', count)], 9, COLOUR))]);
  expect(sent[1]).toBe('\x1b[?2026h\x1b[1H\x1b[K\x1b[1;1H👩👍\x1b[1;5H\x1b[1m2\x1b[22m\x1b[?2026l');
});

test('the bell is for a new death or a new end', () => {
  const live = sampleSnapshot();
  const bereaved = { ...live, workers: live.workers.map((worker) => ({ ...worker, deaths: worker.deaths + 1 })) };
  const ended = sampleSnapshot({ state: 'interrupted' });
  expect([callsForBell(live, bereaved), callsForBell(live, ended)]).toEqual([true, true]);
  expect([callsForBell(null, ended), callsForBell(bereaved, bereaved), callsForBell(ended, ended)]).not.toContain(true);
});

test('the picker keeps the selected session in sight at any height', () => {
  const sessions = Array.from({ length: 30 }, (_, index) => sampleSnapshot({ session: `run-${index}` }));
  for (const rows of [2, 6, 24]) {
    const lines = pickerLines(sessions, 27, { columns: 40, rows }).map((line) => paint(line, 40, COLOUR));
    expect(lines.length).toBeLessThan(rows);
    expect(lines.join()).toContain('\x1b[7mrun-27');
  }
});
