import type { ServerResponse } from 'node:http';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { timingsOf } from '../../../../src/engine/metrics/timings.js';
import { nowMs } from '../../../../src/engine/util/clock.js';
import { GOOD_STREAM, mockServer, sse, token } from '../../../support/servers.js';
import { cuts, split, wellFormed } from './arbitrary.js';
import { chunked, rawServer, replyTo, targetAt, writeApart } from './harness.js';

const delta = (part: object, rest = {}) => ({ choices: [{ delta: part, ...rest }] });
const usage = (output: number, input = 3) => ({ usage: { prompt_tokens: input, completion_tokens: output } });
const ROLE = delta({ role: 'assistant', content: '' });

/** A request whose reply the test writes, step by step. */
async function steered() {
  let response: ServerResponse | undefined;
  const server = await mockServer((each) => {
    response = each;
  });
  const { target, issue } = targetAt(server.url);
  const reply = issue();
  await expect.poll(() => response).toBeDefined();
  const send = async (text: string, chunks: number) => {
    const fromMs = nowMs();
    response?.write(text);
    await expect.poll(() => target.progress(0)).toBe(chunks);
    return { fromMs, toMs: nowMs() };
  };
  return { reply, send, end: (text: string) => response?.end(text) };
}

test.each([
  ['an error as data', sse({ error: { message: 'out of memory', code: 500 } })],
  ['an error as a string', sse({ error: 'out of memory', error_type: 'generation' })],
  ['an error object', sse({ object: 'error', message: 'out of memory' })],
  ['a detail', sse({ detail: 'out of memory' })],
  ['an error field', 'error: {"code":500,"message":"out of memory"}\n\n'],
  ['an error event', 'event: error\ndata: out of memory\n\n'],
  ['an error as bare JSON', '{"error":{"message":"out of memory"}}\n'],
  ['an error beside choices', sse({ error: { message: 'out of memory' }, ...token('', 'error') })],
  ['an error in a choice', sse(delta({}, { error: { message: 'out of memory' } }))],
])('HTTP 200 and then %s fails with the message, although [DONE] follows', async (_, error) => {
  const reply = await replyTo(sse(token('a')) + error + sse('[DONE]'));
  expect(reply.error).toEqual({ kind: 'stream_error', message: 'out of memory' });
});

test.each([
  ['a finish reason alone is enough', sse(token('a', 'stop')), null],
  ["TGI's own finish reasons are enough", sse(token('a', 'eos_token')), null],
  ['[DONE] alone is enough', sse(token('a'), '[DONE]'), null],
  ['[DONE] needs no line end', `${sse(token('a'))}data: [DONE]`, null],
  ['what follows [DONE] is ignored', sse(token('a'), '[DONE]', 'junk'), null],
  ['a clean close with neither is truncated', sse(token('a')), 'truncated'],
  ['an empty finish reason is none', sse(token('a', '')), 'truncated'],
  ['a close inside an event is truncated', sse(token('a'), token('b', 'stop')).slice(0, -9), 'truncated'],
  ['a close after comments alone is truncated', ': PROCESSING\n\n', 'truncated'],
  ['every choice must finish', sse(token('a', 'stop'), delta({ content: 'b' }, { index: 1 })), 'truncated'],
  ['an aborted reply fails', sse(token('a', 'abort'), '[DONE]'), 'stream_error'],
  ['a filtered reply fails', sse(token('a', 'content_filter'), '[DONE]'), 'stream_error'],
  ['a whole reply that is an error fails', '{"error":"no"}', 'stream_error'],
  ['data that is not JSON fails', sse(token('a'), 'oops', '[DONE]'), 'bad_response'],
  ['a web page is no completion', '<html>', 'bad_response'],
  ['plain text is no completion', 'OK', 'bad_response'],
  ['a whole reply with no choice is no completion', '{"choices":[]}', 'bad_response'],
  ['nothing is no completion', '', 'bad_response'],
])('%s', async (_, body, kind) => {
  expect((await replyTo(body)).error?.kind ?? null).toBe(kind);
});

test('a response that is split anywhere, also inside a character or its head, gives the same result', async () => {
  let pieces: Buffer[] = [];
  const { url } = await rawServer((socket) => writeApart(socket, pieces));
  const { issue } = targetAt(url);
  await fc.assert(
    fc.asyncProperty(wellFormed, cuts, fc.nat(2), async ({ bytes, texts }, at, interims) => {
      pieces = split(
        Buffer.concat([Buffer.from('HTTP/1.1 100 Continue\r\n\r\n'.repeat(interims)), chunked(bytes)]),
        at,
      );
      expect(await issue()).toMatchObject({ output: texts.join(''), outputTokens: texts.length, error: null });
    }),
    { seed: 3, numRuns: 100 },
  );
});

test.each(['\n', '\r\n', '\r'])(
  'a role-only chunk is not the first token, and %j ends an event at once',
  async (ending) => {
    const { reply, send, end } = await steered();
    await send(sse(ROLE), 0);
    const steps = [];
    for (const [index, text] of ['a', 'b c', 'd e'].entries())
      steps.push(await send(sse(token(text)).replaceAll('\n', ending), index + 1));
    end(sse({ choices: [], ...usage(5) }, '[DONE]'));
    const { chunkMs, ...rest } = await reply;
    expect(steps.map(({ fromMs, toMs }, at) => fromMs <= Number(chunkMs[at]) && Number(chunkMs[at]) <= toMs)).toEqual([
      true,
      true,
      true,
    ]);
    expect(timingsOf(rest, chunkMs).tpotMs).toBe((Number(chunkMs[2]) - Number(chunkMs[0])) / 4);
  },
);

test.each([
  ['reasoning', { reasoning: 'ab' }],
  ['reasoning_content', { content: null, reasoning_content: 'ab' }],
  ['reasoning under two names, once', { reasoning: 'ab', reasoning_details: [{ type: 'reasoning.text', text: 'ab' }] }],
  ['reasoning details', { reasoning_details: [{ summary: 'ab' }, { type: 'reasoning.encrypted', data: 'xx' }] }],
  [
    'a list of parts',
    {
      content: [
        { type: 'thinking', thinking: [{ text: 'a' }] },
        { type: 'text', text: 'b' },
      ],
    },
  ],
  ['a refusal', { refusal: 'ab' }],
  ['tool calls', { tool_calls: [{ function: { name: 'a', arguments: 'b' } }] }],
  ['a tool call that is in no list', { tool_calls: { function: { name: null, arguments: 'ab' } } }],
  ['a function call', { function_call: { name: 'a', arguments: 'b' } }],
])('generated text includes %s', async (_, part) => {
  expect(await replyTo(sse(ROLE, delta(part), '[DONE]'))).toMatchObject({ output: 'ab', chunkMs: { length: 1 } });
});

test.each([
  ['tokens are counted, not chunks', [token('a b c'), token('d e'), { choices: [], ...usage(5) }], 5, null],
  ['usage may be on an empty text', [token('a'), token('b'), { ...token(''), ...usage(5) }], 5, null],
  ['usage may be on the last text', [token('a'), { ...token('b', 'stop'), ...usage(5) }], 5, null],
  [
    'usage may come with no choices',
    [token('a'), token('b', 'stop'), usage(5), { choices: null, usage: null }],
    5,
    null,
  ],
  [
    'of continuous usage the last counts, and the first gives the tokens of the first chunk',
    [{ ...ROLE, ...usage(0) }, { ...token('a b'), ...usage(2) }, { ...token('c'), ...usage(3) }, usage(4)],
    4,
    2,
  ],
  ['usage of zeros is a placeholder', [{ ...token('a'), ...usage(0, 0) }, token('b'), usage(5), usage(0, 0)], 5, null],
])('%s', async (_, events, outputTokens, firstChunkTokens) => {
  expect(await replyTo(sse(...events, '[DONE]'))).toMatchObject({
    inputTokens: 3,
    outputTokens,
    firstChunkTokens,
    tokenSource: 'usage',
    chunkMs: { length: 2 },
  });
});

test.each([
  ['only zeros', [{ ...token('a'), ...usage(0, 0) }, token('b'), usage(0, 0)]],
  ['a running count that stops early', [{ ...ROLE, ...usage(1) }, token('a'), token('b')]],
  ['counts that are no whole numbers', [token('a'), token('b'), usage(-1), usage(2.5)]],
])('usage with %s is not believed', async (_, events) => {
  expect(await replyTo(sse(...events, '[DONE]'))).toMatchObject({ outputTokens: 2, tokenSource: 'chunks' });
});

test("Azure's filter results, and Python's infinities, are neither text nor errors", async () => {
  const body = sse(
    { id: '', choices: [], prompt_filter_results: [{ prompt_index: 0 }] },
    '{"choices":[{"delta":{"content":"NaN"},"logprobs":{"content":[{"logprob":-Infinity}]}}]}',
    token('', 'stop'),
    { choices: [{ index: 0, finish_reason: null, content_filter_offsets: { check_offset: 3 } }] },
  );
  expect(await replyTo(body)).toMatchObject({ output: 'NaN', chunkMs: { length: 1 }, error: null });
});

test('a whole reply may follow white space that kept the connection alive', async () => {
  const body = { choices: [{ message: { content: [{ type: 'text', text: 'ab' }] } }], ...usage(2) };
  const reply = await replyTo(`\uFEFF\n   \n${JSON.stringify(body)}`);
  expect(reply).toMatchObject({ output: 'ab', outputTokens: 2, chunkMs: [], error: null });
});

test.each([
  [{ usage: { prompt_tokens_details: { cached_tokens: 7 } }, timings: { cache_n: 9 } }, 7],
  [{ usage: { prompt_tokens_details: { cached_tokens: 0 } } }, 0],
  [{ timings: { cache_n: 9 } }, 9],
  [{ usage: { prompt_tokens: 3, prompt_tokens_details: null } }, null],
])('%j gives %j cached tokens', async (event, cached) => {
  expect((await replyTo(sse(token('a'), event, '[DONE]'))).cachedTokens).toBe(cached);
});

test('several choices keep their own texts, multiply the length asked for, and are warned of', async () => {
  const events = ['a', 'x', 'b', 'y'].map((content, at) => delta({ content }, { index: at % 2 }));
  const { url } = await mockServer((response) => response.end(sse(...events, usage(4), '[DONE]')));
  const { issue, host } = targetAt(url, { max_tokens: 2, ignore_eos: true, extra_body: { n: 2 } });
  expect(await issue()).toMatchObject({ output: 'ab\nxy', outputTokens: 4, askedTokens: 4 });
  expect(host.warn.mock.calls).toMatchObject([[{ code: 'several_choices' }]]);
});

test('a server that goes past a plain max_tokens is warned of once, and one that stops sooner is not', async () => {
  const { url } = await mockServer((response) => response.end(GOOD_STREAM));
  const { issue, host } = targetAt(url);
  for (const tokens of [3, 2]) await issue({ input: 'hi', output: { tokens, exact: false } });
  expect(host.warn).not.toHaveBeenCalled();
  for (const tokens of [1, 1]) await issue({ input: 'hi', output: { tokens, exact: false } });
  expect(host.warn.mock.calls).toEqual([
    [{ code: 'output_length_differs', message: expect.stringContaining('2 tokens where at most 1') }],
  ]);
});

test.each([
  ['hidden', token('a'), {}, 11, 20],
  ['streamed', delta({ reasoning_content: 'a' }), {}, null, 180 / 19],
  ['streamed as content', token('a</think>'), {}, null, 180 / 19],
  ['counted apart', token('a'), { total_tokens: 33 }, null, 180 / 19],
])('TPOT is right when reasoning is %s', async (_, first, total, firstChunkTokens, tpotMs) => {
  const counts = { ...usage(20).usage, completion_tokens_details: { reasoning_tokens: 10 }, ...total };
  const reply = await replyTo(sse(first, ...Array(9).fill(token('b')), { usage: counts }, '[DONE]'));
  expect(reply).toMatchObject({ outputTokens: 20, firstChunkTokens });
  expect(
    timingsOf(
      reply,
      reply.chunkMs.map((_, index) => index * 20),
    ).tpotMs,
  ).toBe(tpotMs);
});
