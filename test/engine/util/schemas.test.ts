import { expect, test } from 'vitest';
import { pairs, read } from '../../../src/engine/util/schemas.js';

const variables = pairs('=', 'NAME=value or NAME', /^\w+(=.*)?$/);

test('a mapping becomes a list of pairs', () => {
  expect(read(variables, { A: 'x', B: 2, C: false, D: null })).toEqual(['A=x', 'B=2', 'C=false', 'D']);
});

test.each([[[0, 1]], [{ b: 1 }]])('a mapping whose value is %j is refused', (value) => {
  expect(read(variables, { A: value })).toBeUndefined();
});
