import { expect, test } from 'vitest';
import { fewestTokensIn } from '../../../src/engine/metrics/prompt-length.js';

test.each([
  ['', 1],
  ['one two three', 3],
  ['one   two', 2],
  ['模型模型模型模型模', 3],
  ['a b c d 模型模', 5],
])('"%s" has at least %i tokens', (prompt, tokens) => {
  expect(fewestTokensIn(JSON.stringify(prompt))).toBe(tokens);
});
