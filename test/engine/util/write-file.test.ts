import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { seededRandom } from '../../../src/engine/util/random.js';
import { replaceFile } from '../../../src/engine/util/write-file.js';

test.each([0, 1, 300])('%i texts of any length and script are written whole and in order', async (count) => {
  const folder = mkdtempSync(join(tmpdir(), 'bt-write-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const random = seededRandom(count, 'test');
  const letters = ['a', 'é', '模', '🙂'];
  const texts = Array.from({ length: count }, (_, index) =>
    (letters[index % letters.length] ?? '').repeat(Math.floor(300_000 ** random()) - 1),
  );
  await replaceFile(join(folder, 'file'), texts);
  expect(readFileSync(join(folder, 'file')).equals(Buffer.from(texts.join('')))).toBe(true);
});
