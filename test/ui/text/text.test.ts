import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { toAscii } from '../../../src/ui/text/ascii.js';
import { cellsOf, hasSureWidth, printable } from '../../../src/ui/text/cells.js';
import { wrapText } from '../../../src/ui/text/wrap.js';

test('wrapped text fits, and loses nothing but spaces', () => {
  const texts = fc
    .array(fc.constantFrom('word ', '日本語', 'x'.repeat(50), '\n', 'é ', '  '))
    .map((all) => all.join(''));
  const property = fc.property(texts, fc.integer({ min: 2, max: 60 }), (text, width) => {
    const rows = wrapText(text, width);
    expect(Math.max(...rows.map((row) => stringWidth(row)))).toBeLessThanOrEqual(width);
    expect(rows.join('').replace(/\s/g, '')).toBe(text.replace(/\s/g, ''));
  });
  fc.assert(property, { seed: 2 });
});

test('the quick count of cells agrees with the thorough one', () => {
  const sure = Array.from({ length: 0x3100 }, (_, code) => String.fromCharCode(code)).filter(hasSureWidth);
  expect(sure).toContain('⣿');
  expect(sure.filter((character) => cellsOf(character) !== stringWidth(character))).toEqual([]);
});

test('an emoji is cut to its base', () => {
  expect(printable('👩‍👩‍👧👍🏽')).toBe('👩👍');
});

test('ASCII keeps the shapes, and every width', () => {
  expect(toAscii('━ ■■·╎ ▁▄█ ⣀⠉⣿ ↑– é日本 t…')).toBe("= ##.| _-# .': ^- e???? t~");
  const texts = fc.string({ unit: fc.oneof(fc.string({ unit: 'grapheme', maxLength: 1 }), fc.constant('█⣿👍🏽⚠️')) });
  const property = fc.property(
    texts.map((text) => printable(text)),
    (text) => {
      expect(toAscii(text)).toMatch(/^[ -~]*$/);
      expect(toAscii(text)).toHaveLength(cellsOf(text));
    },
  );
  fc.assert(property, { seed: 1, numRuns: 300 });
});
