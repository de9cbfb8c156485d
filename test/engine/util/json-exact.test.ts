import fc from 'fast-check';
import { expect, test } from 'vitest';
import { isTooDeep, MAX_DEPTH, parseExact, stringifyExact } from '../../../src/engine/util/json-exact.js';

test('whole numbers of any size are written back digit for digit, and all else is as with JSON.parse', () => {
  fc.assert(
    fc.property(fc.bigInt(), fc.jsonValue(), (id, other) => {
      const json = `[${id},${JSON.stringify(other)},"\\"${id}",{"${id}":${id}}]`;
      expect(stringifyExact(parseExact(json))).toBe(json);
      expect(parseExact(JSON.stringify(other))).toEqual(JSON.parse(JSON.stringify(other)));
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('a long integer is found at any offset, and after any other digits', () => {
  const before = fc.string({ unit: fc.constantFrom(...'01. a'), maxLength: 50, size: 'max' });
  const id = fc.bigInt(2n ** 53n, 10n ** 16n - 1n).map((number) => number | 1n);
  fc.assert(
    fc.property(before, id, (text, odd) => {
      for (const json of [`${odd}`, `["${text}",${odd}]`, `["${text}",-${odd},0.1234567890123456]`])
        expect(stringifyExact(parseExact(json))).toBe(json);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('depth counts both kinds of bracket, but not those in strings or side by side', () => {
  const deepest = `${'[{"a":'.repeat(MAX_DEPTH / 2)}1${'}]'.repeat(MAX_DEPTH / 2)}`;
  expect(isTooDeep(deepest)).toBe(false);
  expect(isTooDeep(`[${deepest}]`)).toBe(true);
  expect(isTooDeep(JSON.stringify(['{['.repeat(MAX_DEPTH), ...Array(MAX_DEPTH).fill([{}])]))).toBe(false);
});
