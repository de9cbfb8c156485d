import { expect, test } from 'vitest';
import { imageUrl } from '../../../../src/engine/protocol/images.js';
import { GOOD_STREAM, mockServer } from '../../../support/servers.js';
import { targetAt } from '../http/harness.js';

const INPUTS = { embeddings: ['a', 'b'], rerank: { query: 'q', documents: ['a', 'b'] } };
const VECTORS = [{ embedding: [0.5] }, { embedding: 'AAAA' }];
const RANKED = [{ index: 1, relevance_score: 0.5 }];

async function replyTo(api: keyof typeof INPUTS, body: unknown) {
  const { url } = await mockServer((response) => response.end(typeof body === 'string' ? body : JSON.stringify(body)));
  return targetAt(url, { api, stream: false }).issue({ input: INPUTS[api] });
}

test.each([
  ['embeddings', { data: VECTORS, usage: { prompt_tokens: 7 } }, 7],
  ['embeddings', { data: VECTORS }, null],
  ['rerank', { results: RANKED, usage: { total_tokens: 7 } }, 7],
  ['rerank', { results: RANKED, meta: { tokens: { input_tokens: 7 } } }, 7],
  ['rerank', [3, 4].map((tokens) => ({ score: 1, meta_info: { prompt_tokens: tokens } })), 7],
] as const)('%s: only the counts of %j are kept', async (api, body, inputTokens) => {
  expect(await replyTo(api, body)).toMatchObject({
    error: null,
    output: '',
    inputCount: 2,
    inputTokens,
    outputTokens: null,
  });
});

test.each([
  ['embeddings', { data: VECTORS.slice(1) }, 'bad_response', 'has 1 embedding for 2 inputs'],
  ['embeddings', GOOD_STREAM, 'bad_response', 'not a list of embeddings'],
  ['embeddings', { error: { message: 'Too long' } }, 'stream_error', 'Too long'],
  ['rerank', { results: [] }, 'bad_response', 'not a ranking'],
  ['rerank', { data: VECTORS }, 'bad_response', 'not a ranking'],
] as const)('%s: a reply that does not answer the request fails (%#)', async (api, body, kind, message) => {
  expect((await replyTo(api, body)).error).toEqual({ kind, message: expect.stringContaining(message) });
});

test('a request whose image has gone fails without being sent', async () => {
  const { url, requests } = await mockServer();
  const content = [{ type: 'image_url', image_url: { url: imageUrl({ path: '/nonexistent/cat.png' }) } }];
  const { error } = await targetAt(url).issue({ input: [{ role: 'user', content }] });
  expect([error, requests]).toEqual([{ kind: 'image_unreadable', message: expect.stringContaining('cat.png') }, []]);
});
