import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { joinPages, pageOf, rowsOf } from '../../../src/engine/logs/page.js';
import { plainOf, styledSpans } from '../../../src/engine/logs/text.js';
import { INITIAL_LOG, NO_LOG } from '../../../src/ui/logs/state.js';
import { withoutColours } from '../render.js';
import { logFrame } from './log-frame.js';

const bytesOf = (text: string) => Buffer.from(text).toString('latin1');
const page = (bytes: string, position = 0) =>
  pageOf([{ bytes, position, offset: 0, length: 0, timeMs: 0, sample: 0, attempt: 1, stream: 'stdout' }], 0);

test.each([
  ['\x1b[1;31ma', '1;31'],
  ['\x1b[2;4;104ma', '2;4;104'],
  ['\x1b[38;5;208;1ma', '1;38;5;208'],
  ['\x1b[48;2;1;2;3ma', '48;2;1;2;3'],
  ['\x1b[38:2::1:2:3ma', '38;2;1;2;3'],
  ['\x1b[1;32m\x1b[22ma', '32'],
  ['\x1b[32mold\ra', '32'],
  ['\x1b[31m\x1b[ma', ''],
  ['\x1b[5;7;8;58;5;1ma', ''],
  ['\x1b[38;5;999ma', ''],
  ['\x1b[>4;2ma', ''],
])('colours of %j', (raw, sgr) => expect(styledSpans(raw)).toEqual([{ text: 'a', sgr }]));

test.each([
  ['10%\r20%\r', ['20%']],
  ['one\r\n\r\ntwo\r\n', ['one', '', 'two']],
  ['long\x1b[2K\x1b[1Gnew\n', ['new']],
  ['kept\x1b[K\ngone\r\x1b[K\n', ['kept', '']],
  ['a 1\nb 1\n\x1b[2Aa 2\nb 2\n', ['a 2', 'b 2']],
  ['spin |\b/\b-\n', ['spin -']],
  ['a\tb\x1b]0;title\x07\x1b[2J\x1b[Hc\n', ['a       bc']],
])('%j shows as %j', (raw, shown) => expect(rowsOf(page(raw)).map((row) => plainOf(row.raw))).toEqual(shown));

test('where a log is cut into blocks does not change what it shows', () => {
  const token = fc.constantFrom('a', 'bc', '\xc3', '\xa9', '\n', '\n', '\r', '\x1b[A', '\x1b[B', '\x1b[K', '\x1b[31m');
  const shown = (rows: ReturnType<typeof rowsOf>) => rows.map(({ raw }) => plainOf(raw));
  const part = fc.array(token, { maxLength: 8 }).map((tokens) => tokens.join(''));
  fc.assert(
    fc.property(part, part, part, (a, b, c) => {
      const joined = joinPages(page(a), joinPages(page(b, a.length), page(c, a.length + b.length)));
      expect(shown(rowsOf(joined))).toEqual(shown(rowsOf(page(a + b + c))));
    }),
    { seed: 6, numRuns: 1000 },
  );
});

test('no bytes can send a terminal anything but colours, or leave the pane', () => {
  const pieces = [
    '\x1b',
    '\x1b[',
    '\x1b]0;',
    '\x1bP',
    '\x9b',
    '\x07',
    '\n',
    '\r',
    '\b',
    '\t',
    '\x0e',
    '?1049h',
    '2J',
    'H',
  ];
  const more = [
    'A',
    'm',
    'K',
    '38;5;',
    '31',
    ';',
    ':',
    '漢',
    '👩‍👩‍👧',
    '🇩',
    '\u0301',
    '\u202e',
    '\u2028',
    '\ufe0f',
    '\x1b[32m',
  ];
  const token = fc.oneof(
    fc.constantFrom(...pieces, ...more).map(bytesOf),
    fc.string({ unit: 'binary', maxLength: 4 }).map(bytesOf),
    fc.uint8Array({ maxLength: 4 }).map((bytes) => Buffer.from(bytes).toString('latin1')),
  );
  const size = fc.record({ columns: fc.integer({ min: 1, max: 40 }), rows: fc.nat(6) });
  const state = fc.record({ column: fc.nat(5), search: fc.constantFrom('', 'm', '漢', '\u0301', '👩') });
  fc.assert(
    fc.property(fc.array(token, { maxLength: 60, size: 'max' }), size, state, (tokens, size, state) => {
      const data = { ...NO_LOG, rows: rowsOf(page(tokens.join(''))) };
      const [, ...lines] = logFrame({ state: { ...INITIAL_LOG, ...state }, data, size }).split('\n');
      expect(lines.length).toBeLessThanOrEqual(size.rows);
      for (const line of lines) {
        const text = withoutColours(line);
        expect(text).not.toMatch(/[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/u);
        expect(stringWidth(text)).toBeLessThanOrEqual(size.columns);
      }
    }),
    { seed: 6, numRuns: 200 },
  );
});
