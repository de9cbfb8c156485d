import { expect, test } from 'vitest';
import { offsetOfLastLines } from '../../../src/engine/logs/last-lines.js';
import { saved } from '../datasets/open.js';

const long = 'x'.repeat(64 * 1024 - 1);

test.each(['', '\n', 'a', '\n\na\n\n', 'a\nb\rc\nd', `a\n${long}\n${long}x\n${long}\n`])(
  'the last lines of a log are found: %#',
  async (text) => {
    const path = saved('w0.log', text);
    const lines = text.split(/(?<=\n)/);
    for (let count = 0; count < 6; count++)
      expect(await offsetOfLastLines(path, count)).toBe(
        lines.slice(0, Math.max(0, lines.length - count)).join('').length,
      );
  },
);
