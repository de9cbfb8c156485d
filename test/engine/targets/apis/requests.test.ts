import { expect, onTestFinished, test, vi } from 'vitest';
import { mockServer } from '../../../support/servers.js';
import { targetAt } from '../http/harness.js';

const EXACT = { output: { tokens: 9, exact: true } };
const NEWER = { output: { tokens: 6, exact: false, field: 'max_completion_tokens' as const } };

test.each([
  ['nothing', {}, {}, {}, null],
  ["a row's limit", {}, { output: { tokens: 9, exact: false } }, { max_tokens: 9 }, null],
  ["a row's exact length", {}, EXACT, { max_tokens: 9, ignore_eos: true }, 9],
  ['--max-tokens, over the row', { max_tokens: 4 }, EXACT, { max_tokens: 4 }, null],
  ['--ignore-eos with no limit', { ignore_eos: true }, {}, { ignore_eos: true }, null],
  ['--output-tokens', { max_tokens: 4, ignore_eos: true }, {}, { max_tokens: 4, ignore_eos: true }, 4],
  ['--extra-body, over the rest', { extra_body: { max_tokens: 5 } }, EXACT, { max_tokens: 5, ignore_eos: true }, 5],
  ['--extra-body that removes ignore_eos', { extra_body: { ignore_eos: null } }, EXACT, { max_tokens: 9 }, null],
  ["a row's own key", {}, NEWER, { max_completion_tokens: 6 }, null],
  ["--extra-body, over a row's key", { extra_body: { max_tokens: 50 } }, NEWER, { max_tokens: 50 }, null],
  [
    '--extra-body, over the other key',
    { max_tokens: 4, extra_body: { max_completion_tokens: 50 } },
    {},
    { max_completion_tokens: 50 },
    null,
  ],
  ['min_tokens', { max_tokens: 4, extra_body: { min_tokens: 4 } }, {}, { max_tokens: 4, min_tokens: 4 }, 4],
  [
    "a row's fields, under the flags",
    { max_tokens: 4, extra_body: { top_p: 1 } },
    { body: { tools: [], top_p: 0.5, model: 'theirs', stream: false, max_completion_tokens: 99 } },
    { max_tokens: 4, tools: [], top_p: 1 },
    null,
  ],
])('the request and the length asked for follow %s', async (_, plan, row, fields, asked) => {
  const server = await mockServer();
  const reply = await targetAt(server.url, plan).issue({ input: 'hi', ...row });
  expect(server.requests[0]?.body).toEqual({
    model: 'mock',
    messages: [{ role: 'user', content: 'hi' }],
    stream: true,
    stream_options: { include_usage: true },
    ...fields,
  });
  expect(reply.askedTokens).toBe(asked);
});

test("keys and headers are sent as named, to the address's own path and query", async () => {
  vi.stubEnv('TEST_KEY', 'first-key\n').stubEnv('TEST_OTHER', 'second-key');
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = await mockServer();
  const plan = { api_key_env: 'TEST_KEY', header_env: { 'Api-Key': 'TEST_OTHER' }, headers: { 'User-Agent': 'mine' } };
  await targetAt(`${server.url}/team?api-version=1`, plan).issue();
  expect(server.requests[0]).toMatchObject({
    url: '/team/v1/chat/completions?api-version=1',
    headers: { authorization: 'Bearer first-key', 'api-key': 'second-key', 'user-agent': 'mine' },
  });
});
