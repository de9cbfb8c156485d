import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseExact, stringifyExact } from '../../../src/engine/util/json-exact.js';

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
