import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tracedDataset } from '../../../src/engine/datasets/synthetic.js';
import type { Settings } from '../../../src/engine/plan/options.js';
import { fixture } from '../../support/box.js';
import { open } from './open.js';

const input = (name: string) => readFileSync(fixture(`data/inputs/${name}`));

/** Replays a trace, and gives each row as its time in milliseconds, its prompt's length and its reply's. */
async function replayed(content: Parameters<typeof open>[1], settings: Settings = {}) {
  const { rows, dataset, warnings } = await open('trace', content, { replay: true, ...settings });
  return {
    rows: rows.map(({ trace, output }, row) => [
      Math.round(dataset.dueMs?.(row) ?? -1),
      trace?.inputTokens,
      output?.exact && output.tokens,
    ]),
    codes: warnings.map(({ code }) => code),
  };
}

test.each<[string, string | Buffer, Settings]>([
  ['of 2023', input('azure.csv'), {}],
  ['with its column named', input('azure.csv'), { column: 'ContextTokens' }],
  [
    'of 2024',
    'TIMESTAMP,ContextTokens,GeneratedTokens\n2024-05-10 00:00:00+00:00,350,40\n2024-05-10 00:00:02.500000+00:00,900,12',
    {},
  ],
])("Azure's trace %s is read as it is", async (_, content, settings) => {
  expect(await replayed(content, settings)).toEqual({
    rows: [
      [0, 350, 40],
      [2500, 900, 12],
    ],
    codes: [],
  });
});

test("BurstGPT's trace counts seconds, and its failed requests are named", async () => {
  expect(await replayed(input('burst.csv'))).toEqual({
    rows: [
      [0, 310, 25],
      [38_000, 900, 140],
      [127_000, 220, 1],
    ],
    codes: ['rows_skipped', 'reply_length_raised', 'columns_ignored'],
  });
});

test("BurstGPT's newer columns do no harm, and --timestamp-unit beats its unit", async () => {
  const table = `Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log Type
19440110.0,1722ac82,43,GPT-4,906,446,1352,Conversation log
19440112.0,,0,ChatGPT,9,4,13,API log`;
  expect((await replayed(table)).rows[1]).toEqual([2000, 9, 4]);
  expect((await replayed(table, { 'timestamp-unit': 'ms' })).rows[1]).toEqual([2, 9, 4]);
});

test('--timestamp-unit ends the doubt about numbers, and is refused for dates', async () => {
  const { rows, codes } = await replayed(input('seconds-sparse.csv'), { 'timestamp-unit': 's' });
  expect([rows.at(-1)?.[0], codes]).toEqual([8_812_000, []]);
  await expect(replayed(input('azure.csv'), { 'timestamp-unit': 's' })).rejects.toThrow('a date has no unit');
});

test('text beside lengths is still the prompt, and takes no --block-size', async () => {
  const rows = [{ prompt: 'a', prompt_tokens: 5, completion_tokens: 7 }];
  expect((await open('a.jsonl', rows)).rows).toEqual([{ input: 'a' }]);
  await expect(open('a.jsonl', rows, { 'block-size': 16 })).rejects.toThrow('--block-size is for traces');
});

test('prompts share exactly the blocks of --block-size that have equal ids', async () => {
  const rows = [[1, 2, 3], [1, 2, 4], []].map((hash_ids) => ({ input_length: 40, hash_ids }));
  const dataset = tracedDataset((await open('a.jsonl', rows, { 'block-size': 16 })).dataset, 1);
  const prompts = [0, 1, 2, -1].map((sample) => String(dataset.rowFor(sample).row.input).split(' '));
  expect(prompts.map(({ length }) => length)).toEqual([40, 40, 40, 40]);
  const distinctStarts = (length: number) => new Set(prompts.map((words) => `${words.slice(0, length)}`)).size;
  expect([32, 33].map(distinctStarts)).toEqual([3, 4]);
});

test('a trace with smaller blocks is refused with their size, and then loads', async () => {
  await expect(replayed(input('block16.jsonl'))).rejects.toThrow(/line 1: .*\nAdd --block-size 16\./);
  expect((await replayed(input('block16.jsonl'), { 'block-size': 16 })).rows[0]).toEqual([0, 2048, 4]);
});

test.each([
  [1000, 16, 64],
  [1000, 15, 64],
  [1000, 10, 100],
])('%i tokens with %i ids have blocks of %i', async (input_length, ids, size) => {
  const row = { input_length, hash_ids: Array(ids).fill(0) };
  await expect(open('a.jsonl', [row])).rejects.toThrow(`--block-size ${size}.`);
});

test('too few ids get a warning with the size that fits', async () => {
  const { warnings } = await open('a.jsonl', [{ input_length: 1100, hash_ids: [0, 7, 8] }], { 'block-size': 16 });
  expect(warnings).toEqual([{ code: 'blocks_without_ids', message: expect.stringContaining('--block-size 512') }]);
});
