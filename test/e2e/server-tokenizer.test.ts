import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { Box, warningCodes } from '../support/box.js';
import { mockServer, type Seen, sse, token } from '../support/servers.js';

const KEY = 'key-5f1c9a77';
const NO_USAGE = sse(token('time day'), token(' way man', 'stop'), '[DONE]');

/** A word of up to four letters is one token, with the space before it. */
const shortWords = (text: string) => text.match(/ ?\w{1,4}|./g) ?? [];
const bytes = (text: string) => [...Buffer.from(text)];
const promptOf = ({ body }: Seen) => (body.messages as { content: string }[])[0]?.content ?? '';

/** vLLM's `/tokenize`, which checks the key and the model, and adds a start token unless it is told not to. */
function likeVllm(response: ServerResponse, { headers, body }: Seen) {
  if (headers.authorization !== `Bearer ${KEY}` || headers['x-team'] !== 'a') return response.writeHead(401).end();
  if (body.model !== 'mock' || typeof body.prompt !== 'string') return response.writeHead(400).end();
  const start = body.add_special_tokens === false ? [] : ['<s>'];
  return response.end(JSON.stringify({ tokens: [...start, ...shortWords(body.prompt)] }));
}

test("without a local tokenizer, the server's makes prompts exact, and counts replies once the load has ended", async () => {
  const askedAfter = new Set<number>();
  const server = await mockServer(
    (response) => response.end(NO_USAGE),
    undefined,
    (response, seen) => {
      askedAfter.add(server.requests.length);
      likeVllm(response, seen);
    },
  );
  const access = ['--url', server.url, '--api-key-env', 'KEY', '--header', 'X-Team: a'];
  const { session } = await new Box({ KEY }).finish(...access, '--input-tokens', 40, '--samples', 30);
  expect(server.requests.map((seen) => shortWords(promptOf(seen)).length)).toEqual(Array(30).fill(40));
  expect(session.report().tokens).toMatchObject({ input: 30 * 40, output: 30 * 4, source: 'tokenizer' });
  expect(warningCodes(session.report())).toEqual(['few_samples']);
  expect([...askedAfter]).toEqual([0, 30]);
});

test("a trace is exact with llama-server's form of request, although every byte is a token", async () => {
  const server = await mockServer(undefined, undefined, (response, { body }) =>
    response.end(JSON.stringify({ tokens: bytes(String(body.content ?? '')) })),
  );
  const box = new Box();
  const trace = box.write('trace.csv', 'input_length,hash_ids\n40,"[1,2,3]"');
  const { session } = await box.finish('--url', server.url, '--dataset', trace, '--block-size', 16);
  expect(server.requests.map(promptOf)).toEqual([expect.stringMatching(/^[a-z]{40}$/)]);
  expect(warningCodes(session.report())).toEqual(['few_samples']);
});

test("a later turn's input is left uncounted, since its history is not stored", async () => {
  const server = await mockServer((response) => response.end(NO_USAGE), undefined, likeVllm);
  const access = ['--url', server.url, '--api-key-env', 'KEY', '--header', 'X-Team: a'];
  const turns = ['--turns', 2, '--input-tokens', 9, '--samples', 2, '--concurrency', 1];
  const { session } = await new Box({ KEY }).finish(...access, ...turns);
  expect(session.outputs()).toMatchObject([
    { input_tokens: 9, output_tokens: 4 },
    { input_tokens: null, output_tokens: 4 },
  ]);
});

test('a server without /tokenize leaves lengths approximate and chunks counted, and says so', async () => {
  const server = await mockServer((response) => response.end(NO_USAGE));
  const { code, session } = await new Box().finish('--url', server.url, '--input-tokens', 16, '--samples', 2);
  expect([code, session.report().tokens.source]).toEqual([0, 'chunks']);
  expect(session.report().warnings.slice(0, 2)).toEqual([
    { code: 'lengths_approximate', message: expect.stringMatching(/has no \/tokenize.* Pass --tokenizer PATH/) },
    { code: 'tokenizer_failed', message: expect.stringContaining('has no /tokenize') },
  ]);
});

test('a cancel does not wait for a /tokenize that hangs', async () => {
  let asked = false;
  const server = await mockServer(
    (response) => response.end(NO_USAGE),
    undefined,
    () => {
      asked = true;
    },
  );
  const box = new Box();
  const session = await box.start('--url', server.url, '--samples', 2);
  await expect.poll(() => asked).toBe(true);
  await session.control({ verb: 'cancel' });
  expect(warningCodes(session.report())).toContain('tokens_uncounted');
  await box.expectNothingLeft();
});
