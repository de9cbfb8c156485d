import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import type { ApiName } from '../../../../src/engine/protocol/plan.js';
import { API_ADAPTERS } from '../../../../src/engine/targets/apis/adapters.js';
import { ReplyReader } from '../../../../src/engine/targets/http/reply-reader.js';
import { mockServer, sse } from '../../../support/servers.js';
import { cuts, split } from '../http/arbitrary.js';
import { targetAt } from '../http/harness.js';

function event(type: string, fields: object = {}) {
  return `event: ${type}\n${sse({ type, ...fields })}`;
}

/** The piece with index N arrives at N ms. */
function read(api: ApiName, pieces: (string | Buffer)[]) {
  const reader = new ReplyReader(API_ADAPTERS[api].newDecoder(), 200);
  for (const [index, piece] of pieces.entries()) reader.push(Buffer.from(piece), index);
  return reader.end(0, 99, null);
}

const RESPONSE = {
  status: 'incomplete',
  error: null,
  incomplete_details: { reason: 'max_output_tokens' },
  output: [
    { type: 'reasoning', summary: [], content: [{ type: 'reasoning_text', text: 'hm' }] },
    { type: 'message', content: [{ type: 'output_text', text: 'é🙂' }] },
    { type: 'function_call', name: 'f', arguments: '{}' },
  ],
  usage: { input_tokens: 30, input_tokens_details: { cached_tokens: 20 }, output_tokens: 4 },
};
const INPUTS = { input_tokens: 3, cache_read_input_tokens: 20, cache_creation_input_tokens: 7 };
const BODIES = {
  responses: RESPONSE,
  messages: {
    content: [
      { type: 'thinking', thinking: 'hm', signature: 'x' },
      { type: 'text', text: 'é🙂' },
      { type: 'tool_use', name: 'f', input: {} },
    ],
    stop_reason: 'tool_use',
    usage: { ...INPUTS, output_tokens: 4 },
  },
};
const STREAMS = {
  responses: [
    event('response.created', { response: { error: null, usage: null } }),
    event('response.output_item.added', { item: { type: 'reasoning' } }),
    event('response.reasoning_text.delta', { delta: 'hm' }),
    event('response.reasoning_text.done', { text: 'hm' }),
    event('response.output_text.delta', { delta: 'é🙂' }),
    event('response.output_item.added', { item: { type: 'function_call', name: 'f', arguments: '' } }),
    event('response.function_call_arguments.delta', { delta: '{}' }),
    event('response.incomplete', { response: RESPONSE }),
  ],
  messages: [
    event('message_start', { message: { usage: { ...INPUTS, output_tokens: 1 } } }),
    event('content_block_start', { content_block: { type: 'thinking', thinking: '' } }) + event('ping'),
    event('content_block_delta', { delta: { type: 'thinking_delta', thinking: 'hm' } }),
    event('content_block_delta', { delta: { type: 'signature_delta', signature: 'x' } }),
    event('content_block_delta', { delta: { type: 'text_delta', text: 'é🙂' } }),
    event('content_block_start', { content_block: { type: 'tool_use', name: 'f', input: {} } }),
    event('content_block_delta', { delta: { type: 'input_json_delta', partial_json: '{}' } }),
    event('message_delta', { delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 4 } }) + event('message_stop'),
  ],
};
const APIS = ['responses', 'messages'] as const;
const DECODED = {
  error: null,
  output: 'hmé🙂f{}',
  reasoningLength: 2,
  inputTokens: 30,
  cachedTokens: 20,
  outputTokens: 4,
  tokenSource: 'usage',
};

test.each(APIS)('%s: reasoning, text and tool calls are chunks, however the stream is split', (api) => {
  expect(read(api, STREAMS[api])).toMatchObject({ ...DECODED, chunkMs: [2, 4, 5, 6], endedMs: 7 });
  const bytes = Buffer.from(STREAMS[api].join(''));
  fc.assert(
    fc.property(cuts, (at) => void expect(read(api, split(bytes, at))).toMatchObject(DECODED)),
    { seed: 1, numRuns: 50 },
  );
});

test.each(APIS)('%s: a whole reply has the same text and counts, and no chunks', (api) => {
  expect(read(api, [JSON.stringify(BODIES[api])])).toMatchObject({ ...DECODED, chunkMs: [] });
});

test.each(APIS)('%s: a cut stream, an error and a reply of another API each fail', (api) => {
  const start = STREAMS[api].slice(0, -1);
  expect(read(api, [...start, sse('[DONE]')])).toMatchObject({ error: { kind: 'truncated' }, outputTokens: 4 });
  const error = { kind: 'stream_error', message: 'Overloaded' };
  for (const fields of [{ error: { message: 'Overloaded' } }, { code: 'busy', message: 'Overloaded' }]) {
    expect(read(api, [...start, event('error', fields)]).error).toEqual(error);
    expect(read(api, [...start, sse({ type: 'error', ...fields })]).error).toEqual(error);
    expect(read(api, [JSON.stringify({ type: 'error', ...fields })]).error).toEqual(error);
  }
  const chat = { choices: [{ delta: { content: 'a' } }] };
  for (const text of [sse(chat), JSON.stringify(chat)]) expect(read(api, [text]).error?.kind).toBe('bad_response');
});

test.each([
  ['responses', event('response.failed', { response: { error: { message: 'No memory' } } }), 'No memory'],
  ['responses', event('response.failed'), 'status "failed"'],
  [
    'responses',
    event('response.incomplete', { response: { incomplete_details: { reason: 'content_filter' } } }),
    'filter',
  ],
  ['messages', event('message_delta', { delta: { stop_reason: 'refusal' } }), 'refusal'],
] as const)('%s: a reply that the server gave up on fails (%#)', (api, last, message) => {
  expect(read(api, [last]).error).toEqual({ kind: 'stream_error', message: expect.stringContaining(message) });
});

test('reasoning that a response hides is counted before its first chunk', () => {
  const usage = { output_tokens: 52, output_tokens_details: { reasoning_tokens: 50 } };
  const delta = event('response.output_text.delta', { delta: 'a' });
  expect(read('responses', [delta, delta, event('response.completed', { response: { usage } })]).firstChunkTokens).toBe(
    51,
  );
});

test.each([
  [[{ reasoning_content: 'a' }, { reasoning_content: 'b' }, { reasoning_content: 'c' }, { content: 'd' }], 3],
  [[{ reasoning: 'ab', content: 'c' }, { reasoning: 'd' }, { reasoning: 'e' }], 2],
  [[{ content: [{ thinking: [{ text: 'ab' }] }, { text: 'c' }] }], 2],
  [[{ content: 'a' }, { content: 'b' }], undefined],
])('chat: the reasoning at the start of %j has the length %s', (deltas, length) => {
  const events = deltas.map((delta) => sse({ choices: [{ delta }] }));
  expect(read('chat', events).reasoningLength).toBe(length);
});

const CALLS = ['1', '2'].map((id) => ({ id, type: 'function', function: { name: 'f', arguments: '{"x":1}' } }));
const AGENT_ROW = {
  input: [
    { role: 'system', content: 'Be brief.' },
    {
      role: 'user',
      content: [
        { type: 'image_url', image_url: { url: 'data:image/png;base64,AAAA' } },
        { type: 'text', text: 'hi' },
      ],
    },
    { role: 'assistant', content: null, tool_calls: CALLS },
    ...CALLS.map(({ id }) => ({ role: 'tool', tool_call_id: id, content: 'ok' })),
  ],
  body: {
    tools: [{ type: 'function', function: { name: 'f', parameters: { type: 'object' } } }],
    tool_choice: 'required',
  },
};

test('responses: a chat row becomes input items', async () => {
  const server = await mockServer((response) => response.end(STREAMS.responses.join('')));
  const row = {
    ...AGENT_ROW,
    body: { ...AGENT_ROW.body, reasoning_effort: 'low' },
    output: { tokens: 4, exact: true },
  };
  expect(await targetAt(server.url, { api: 'responses' }).issue(row)).toMatchObject({ error: null, askedTokens: 4 });
  expect(server.requests[0]?.url).toBe('/v1/responses');
  expect(server.requests[0]?.body).toEqual({
    model: 'mock',
    input: [
      { type: 'message', role: 'system', content: 'Be brief.' },
      {
        type: 'message',
        role: 'user',
        content: [
          { type: 'input_image', image_url: 'data:image/png;base64,AAAA', detail: 'auto' },
          { type: 'input_text', text: 'hi' },
        ],
      },
      ...CALLS.map(({ id }) => ({ type: 'function_call', call_id: id, name: 'f', arguments: '{"x":1}' })),
      ...CALLS.map(({ id }) => ({ type: 'function_call_output', call_id: id, output: 'ok' })),
    ],
    tools: [{ type: 'function', name: 'f', parameters: { type: 'object' } }],
    tool_choice: 'required',
    reasoning: { effort: 'low' },
    max_output_tokens: 4,
    ignore_eos: true,
    store: false,
    stream: true,
  });
});

test("messages: a chat row becomes blocks, with max_tokens and Anthropic's headers", async () => {
  vi.stubEnv('TEST_KEY', 'first-key');
  onTestFinished(() => void vi.unstubAllEnvs());
  const server = await mockServer((response) => response.end(STREAMS.messages.join('')));
  const row = { ...AGENT_ROW, body: { ...AGENT_ROW.body, stop: 'END' } };
  await targetAt(server.url, { api: 'messages', api_key_env: 'TEST_KEY' }).issue(row);
  expect(server.requests[0]).toMatchObject({
    url: '/v1/messages',
    headers: { 'x-api-key': 'first-key', 'anthropic-version': '2023-06-01' },
  });
  expect(server.requests[0]?.body).toEqual({
    model: 'mock',
    system: [{ type: 'text', text: 'Be brief.' }],
    messages: [
      {
        role: 'user',
        content: [
          { type: 'image', source: { type: 'base64', media_type: 'image/png', data: 'AAAA' } },
          { type: 'text', text: 'hi' },
        ],
      },
      { role: 'assistant', content: CALLS.map(({ id }) => ({ type: 'tool_use', id, name: 'f', input: { x: 1 } })) },
      { role: 'user', content: CALLS.map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: 'ok' })) },
    ],
    tools: [{ name: 'f', input_schema: { type: 'object' } }],
    tool_choice: { type: 'any' },
    stop_sequences: ['END'],
    max_tokens: 1024,
    stream: true,
  });
});
