import { inflateSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { inBatches } from '../../../src/engine/datasets/batches.js';
import type { Settings } from '../../../src/engine/plan/options.js';
import { mergeSettings, parseSettings } from '../../../src/engine/plan/settings.js';
import { planTarget } from '../../../src/engine/plan/target.js';
import { syntheticPng } from '../../../src/engine/targets/images/synthetic-png.js';
import { open, saved, user } from './open.js';

const PNG = syntheticPng(20, 17, 'a');
const image = (url: string) => ({ type: 'image_url', image_url: { url } });

test('batches send each text once in a pass, and the warm-up sends none of them', async () => {
  const { dataset } = await open('a.txt', 'a\nb\nc\nd\ne', { api: 'embeddings' });
  const inputs = (needsQuery: boolean, ...samples: number[]) =>
    samples.map((sample) => inBatches(dataset, 2, needsQuery).rowFor(sample).row.input);
  expect(inputs(false, 0, 1, 2, 3)).toEqual([['a', 'b'], ['c', 'd'], ['e'], ['a', 'b']]);
  expect(inputs(true, 0, 2, -1)).toEqual([
    { query: 'c', documents: ['a', 'b'] },
    { query: 'a', documents: ['e'] },
    { query: expect.stringMatching(/^\w+ d$/), documents: [expect.stringMatching(/^\w+ e$/)] },
  ]);
});

test.each<[Settings, object, unknown, string[]]>([
  [{ api: 'embeddings' }, { input: ['a', 'b'] }, ['a', 'b'], []],
  [{ api: 'embeddings' }, { url: '/v1/embeddings', body: { input: ['a'] } }, ['a'], ['columns_ignored']],
  [{ api: 'embeddings', 'batch-size': 1 }, { texts: '["a", "b"]' }, ['a'], ['batch_size_differs']],
  [{ api: 'rerank' }, { query: 'q', documents: ['a', { text: 'b' }] }, { query: 'q', documents: ['a', 'b'] }, []],
  [{ api: 'rerank' }, { question: 'q', passage: 'a' }, { query: 'q', documents: ['a'] }, []],
])('with %j, the row %j is one request', async (settings, row, input, codes) => {
  const { rows, hasRequests, warnings } = await open('a.jsonl', [row], settings);
  expect([rows, hasRequests, warnings.map(({ code }) => code)]).toEqual([[{ input }], true, codes]);
});

test("a batch file's request for embeddings keeps its other fields", async () => {
  const { rows } = await open('a.jsonl', [{ body: { model: 'm', input: 'a', dimensions: 64 } }], { api: 'embeddings' });
  expect(rows).toEqual([{ input: 'a', body: { dimensions: 64 } }]);
});

test('token ids are the prompt of a completion', async () => {
  const { rows, dataset } = await open('a.csv', 'input_ids\n"[1, 2, 3]"', { api: 'completions' });
  expect([rows, dataset.rowFor(-1).row]).toEqual([[{ input: [1, 2, 3] }], { input: [3, 2, 1] }]);
});

test("images go before the user's first text, from URLs and from bytes", async () => {
  const bytes = PNG.toString('base64');
  const { rows } = await open('a.jsonl', [
    { system: 's', prompt: 'a', images: ['https://a.test/b.png', { bytes, path: 'c.png' }] },
  ]);
  expect(rows[0]?.input).toEqual([
    { role: 'system', content: 's' },
    user([image('https://a.test/b.png'), image(`data:image/png;base64,${bytes}`), { type: 'text', text: 'a' }]),
  ]);
});

test.each<[Settings, () => object, RegExp]>([
  [{}, () => ({ text: 'a', image: 'gone.png' }), /line 1: cannot read the image .*gone.png/],
  [{}, () => ({ text: 'a', image: saved('a.png', 'text') }), /a.png is not a PNG, JPEG/],
  [{}, () => ({ prompt: [1, 2] }), /token ids.*\nUse --api completions/],
  [{ api: 'completions' }, () => ({ prompt: [1, -2] }), /not a whole number/],
  [{ api: 'rerank' }, () => ({ documents: ['a'] }), /no query/],
  [{ api: 'embeddings' }, () => ({ input: ['a', ''] }), /"input" is neither a text nor a list of texts/],
  [{ api: 'embeddings' }, () => ({ messages: [user('a')] }), /no column looks like a text/],
])('with %j, a bad row is refused (%#)', async (settings, row, message) => {
  await expect(open('a.jsonl', [row()], settings)).rejects.toThrow(message);
});

test.each<Settings>([{}, { column: 'prompt' }, { api: 'embeddings' }])(
  'with %j, a key that is misspelt in one row is the fault of that row',
  async (settings) => {
    await expect(open('a.jsonl', [{ prompt: 'a' }, { promt: 'b' }], settings)).rejects.toThrow(
      /line 2: there is no column "prompt", which the earlier rows have. It has: promt.\nFix or remove the row.$/,
    );
  },
);

test.each([
  [
    { 'batch-size': 2 },
    '--batch-size does nothing with the chat API.\nLeave it out, or set --api to one of: embeddings, rerank.',
  ],
  [{ api: 'completions', images: 1 }, '--images does nothing with the completions API'],
  [{ api: 'rerank', 'no-stream': true }, '--no-stream does nothing with the rerank API'],
  [{ api: 'embeddings', slo: 'ttft<1s' }, 'The embeddings API has no TTFT'],
])('%j is refused', (flags, message) => {
  expect(() => planTarget(parseSettings(flags, null), 'openai')).toThrow(message);
});

test("an API drops a preset's options that it cannot use", () => {
  expect(mergeSettings([{ samples: 3, 'output-tokens': 16 }, { api: 'embeddings' }])).toEqual({
    samples: 3,
    api: 'embeddings',
  });
});

test('a synthetic image has the size that was asked for, and follows its seed', () => {
  expect([PNG.readUInt32BE(16), PNG.readUInt32BE(20)]).toEqual([20, 17]);
  expect(inflateSync(PNG.subarray(PNG.indexOf('IDAT') + 4, -16))).toHaveLength((1 + 20) * 17);
  expect([syntheticPng(20, 17, 'a').equals(PNG), syntheticPng(20, 17, 'b').equals(PNG)]).toEqual([true, false]);
});
