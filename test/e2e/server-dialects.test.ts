import { expect, test } from 'vitest';
import { Box, warningCodes } from '../support/box.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

const AZURE = '/openai/deployments/gpt/chat/completions?api-version=2024-10-21';

test.each([
  ['/v1/completions', '/v1/completions', 'prompt'],
  ['/proxy/chat/completions/', '/proxy/chat/completions/', 'messages'],
  [AZURE, AZURE, 'messages'],
  [AZURE.replace('/chat/completions', ''), AZURE, 'messages'],
])('--url with the path %s sends requests to %s', async (written, path, field) => {
  const server = await mockServer();
  const { code } = await new Box().finish('--url', server.url + written, '--samples', 1);
  expect([code, server.requests[0]?.url]).toEqual([0, path]);
  expect(server.requests[0]?.body).toHaveProperty(field);
});

test.each([
  [['--url', '127.0.0.1:1/v1/completions', '--api', 'chat'], 'names the completions endpoint, but --api is chat'],
  [['--url', '127.0.0.1:1/v1/completions', '--url', '127.0.0.1:2/v1/chat/completions'], 'Use one API in a run'],
  [['--url', '127.0.0.1:1/v1/embeddings', '--max-tokens', '5'], '--max-tokens does nothing with the embeddings API'],
])('%j is refused', async (flags, message) => {
  expect(await new Box().run('run', '--dry-run', ...flags)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

test('a server that refuses max_tokens is sent max_completion_tokens, and no request fails', async () => {
  const message =
    "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.";
  const server = await mockServer((response, { body }) =>
    'max_tokens' in body
      ? response.writeHead(400).end(JSON.stringify({ error: { message } }))
      : response.end(GOOD_STREAM),
  );
  const { code, session } = await new Box().finish('--url', server.url, '--samples', 20, '--max-tokens', 7);
  expect([code, server.requests.at(-1)?.body.max_completion_tokens]).toEqual([0, 7]);
  expect(warningCodes(session.report())).toContain('max_tokens_refused');
});

test('a model that is listed with the tag latest counts as listed', async () => {
  const server = await mockServer(undefined, ['other:latest', 'tiny:latest']);
  const { session } = await new Box().finish('--url', server.url, '--model', 'tiny', '--samples', 1);
  expect([server.requests[0]?.body.model, warningCodes(session.report())]).toEqual(['tiny', ['few_samples']]);
});

test('a server of our own is asked for the model by the name that it serves it under', async () => {
  const box = new Box();
  const server = box.write(
    'server.cjs',
    `require('http').createServer(async (request, response) => {
      if (request.method === 'GET') return response.end('{"data":[{"id":"alias"}]}');
      const { model } = JSON.parse(Buffer.concat(await request.toArray()));
      response.writeHead(model === 'alias' ? 200 : 404).end(${JSON.stringify(GOOD_STREAM)});
    }).listen(process.argv[2], '127.0.0.1');`,
  );
  const { code, session } = await box.finish(
    '--model',
    'org/m',
    '--samples',
    2,
    '--',
    process.execPath,
    server,
    '{port}',
    '{model}',
  );
  expect([code, session.report().model]).toEqual([0, 'org/m']);
});

test.each([
  ['vllm', ['--enable-prompt-tokens-details', 'VLLM_EXECUTE_MODEL_TIMEOUT_SECONDS=604800']],
  ['sglang', ['--enable-cache-report']],
])('the %s preset starts its server with %j', async (preset, words) => {
  const { stdout } = await new Box().run('run', preset, '--model', 'm', '--dry-run');
  expect(words.filter((word) => !stdout.includes(word))).toEqual([]);
});
