import { createHash } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { loadDataset } from '../../../src/engine/datasets/file-dataset.js';
import { RowStore } from '../../../src/engine/datasets/row-store.js';
import { wholeRows } from '../../../src/engine/datasets/rows.js';
import { syntheticDataset } from '../../../src/engine/datasets/synthetic.js';
import { saved } from './open.js';

async function storeOf(rows: { input: string }[]) {
  const store = new RowStore();
  onTestFinished(() => store.close());
  await store.fill(async (add) => {
    for (const row of rows) await add(row);
  });
  return store;
}

test('rows come back whole from memory and from the disk', async () => {
  const inputs = ['é'.repeat(5e6), 'small', 'x'.repeat(17e6), '🙂', 'y'.repeat(9e6), 'last'];
  const store = await storeOf(inputs.map((input) => ({ input })));
  expect(inputs.map((input, index) => store.get(index).input === input)).toEqual(inputs.map(() => true));
});

test('synthetic prompts differ by sample and by seed, and repeat with the seed', () => {
  const prompt = (seed: number, sample: number) => syntheticDataset(2, 16, seed).rowFor(sample).row.input;
  expect(new Set([prompt(1, 0), prompt(1, 1), prompt(1, 2), prompt(2, 0)]).size).toBe(4);
  expect(prompt(1, 0)).toBe(prompt(1, 0));
});

test('each of many small rows is found, on either side of the disk', async () => {
  const inputOf = (index: number) => `${index}\n${'é'.repeat(index % 900)}`;
  const indexes = Array.from({ length: 6000 }, (_, index) => index);
  const store = await storeOf(indexes.map((index) => ({ input: inputOf(index) })));
  expect(indexes.filter((index) => store.get(index).input !== inputOf(index))).toEqual([]);
});

test('rows that fill the buffers many times over keep their text and their hash', async () => {
  const rows = Array.from({ length: 200 }, (_, index) => ({ input: `${index}é数🙂`.repeat(100 * index) }));
  const store = await storeOf(rows);
  expect(rows.filter(({ input }, index) => store.get(index).input !== input).length).toBe(0);
  const json = rows.map((row) => JSON.stringify(row)).join('');
  expect(store.digest()).toBe(createHash('sha256').update(json).digest('hex'));
});

test.each<[string, unknown[]]>([
  ['the file ends', []],
  ['more rows follow', [{ text: 'x'.repeat(3e6) }]],
  ['a bad row follows', [{}]],
])('a copy that cannot be written is reported if %s', async (_, later) => {
  vi.stubEnv('TMPDIR', saved('not-a-folder', ''));
  onTestFinished(() => void vi.unstubAllEnvs());
  const values = [{ text: 'x'.repeat(3e6) }, { text: 'x'.repeat(3e6) }, ...later];
  const records = values.map((value, line) => ({ line, value, words: () => ({}) }));
  const options = { name: 'a', unit: 'line', limit: null, shuffleSeed: null, times: null };
  await expect(loadDataset({ ...options, records, rows: wholeRows('text') })).rejects.toThrow('Cannot keep a copy');
});
