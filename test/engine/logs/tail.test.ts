import { appendFileSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readTail } from '../../../src/engine/logs/tail.js';
import { workFolder } from '../processes/bench.js';

test('gives the last lines as plain text, of a file of any size', async () => {
  const path = join(workFolder(), 'w0.log');
  expect(await readTail(path)).toBeNull();
  appendFileSync(path, '\x1b[1mone\x1b[0m\r\nload 1%\rload 2%  \r');
  expect(await readTail(path)).toEqual(['one', 'load 2%']);
  truncateSync(path, 5 * 2 ** 30);
  appendFileSync(path, 'cut\nlast\n');
  expect(await readTail(path)).toEqual(['last']);
});
