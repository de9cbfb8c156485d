import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { timingsOf } from '../../../../src/engine/metrics/timings.js';
import { chat } from '../../../../src/engine/targets/apis/chat.js';
import { ReplyReader } from '../../../../src/engine/targets/http/reply-reader.js';
import { fixture } from '../../../support/box.js';
import { sse, token } from '../../../support/servers.js';
import { anyBody, cuts, split, wellFormed } from './arbitrary.js';

function read(pieces: (string | Uint8Array)[], status = 200) {
  const reader = new ReplyReader(chat.newDecoder(), status);
  for (const piece of pieces) reader.push(Buffer.from(piece), 1);
  return reader.end(0, 1, null);
}

function capture(name: string) {
  const text = readFileSync(fixture(`data/llama-${name}.http`), 'utf8');
  return read([text.slice(text.search(/\r?\n\r?\n/))], Number(text.split(' ')[1]));
}

test.each(['\n', '\r\n', '\r'])(
  'a role at 10 ms, one token at 200, two at 240 and two at 280 give TTFT 200, TPOT 20 and gaps of 40, with %j',
  (ending) => {
    const reader = new ReplyReader(chat.newDecoder(), 200);
    const bytes = (text: string) => Buffer.from(text.replaceAll('\n', ending));
    reader.push(bytes(sse({ choices: [{ delta: { role: 'assistant' } }] })), 10);
    reader.push(bytes(sse(token('a'))), 200);
    reader.push(bytes(sse(token('b c'))), 240);
    reader.push(bytes(sse(token('d e', 'stop'), { choices: [], usage: { completion_tokens: 5 } }, '[DONE]')), 280);
    const reply = reader.end(0, 300, null);
    expect(timingsOf(reply, reply.chunkMs)).toEqual({ ttftMs: 200, tpotMs: 20, latencyMs: 280 });
    expect(reply.chunkMs).toEqual([200, 240, 280]);
  },
);

test("llama-server's recorded replies", () => {
  expect(capture('chat-stream')).toMatchObject({
    inputTokens: 30,
    outputTokens: 16,
    tokenSource: 'usage',
    error: null,
    chunkMs: { length: 16 },
  });
  expect(capture('completions-stream')).toMatchObject({
    inputTokens: 6,
    cachedTokens: 1,
    outputTokens: 16,
    chunkMs: { length: 16 },
  });
  expect(capture('chat-nonstream')).toMatchObject({ output: ' f q e w', outputTokens: 4, chunkMs: [] });
  expect(capture('chat-stream-no-usage')).toMatchObject({
    inputTokens: null,
    cachedTokens: 29,
    outputTokens: 4,
    tokenSource: 'chunks',
  });
  expect(capture('overflow-chat').error).toMatchObject({
    kind: 'http_400',
    message: expect.stringContaining('exceeds the available context'),
  });
});

test('a stream in any form that the standard allows gives its text, however it is split', () => {
  fc.assert(
    fc.property(wellFormed, cuts, ({ bytes, texts }, at) => {
      expect(read(split(bytes, at))).toMatchObject({ output: texts.join(''), outputTokens: texts.length, error: null });
    }),
    { seed: 1, numRuns: 500 },
  );
});

test('any bytes give a result, and the same one however they are split', () => {
  fc.assert(
    fc.property(anyBody, cuts, fc.constantFrom(200, 200, 500), (bytes, at, status) => {
      const whole = read([bytes], status);
      expect(read(split(bytes, at), status)).toEqual(whole);
      expect(read(split(bytes, [...bytes.keys()]), status)).toEqual(whole);
    }),
    { seed: 2, numRuns: 600 },
  );
});

test.each([
  ['a stream', ':'.padEnd(65_534, 'x').concat('\n\n'), 256],
  ['a whole reply', ' '.repeat(65_536), 32],
])('%s is refused with the first read past its limit', (_, piece, limitMib) => {
  const reader = new ReplyReader(chat.newDecoder(), 200);
  const bytes = Buffer.from(piece);
  let reads = 0;
  while (reader.settledMs === null && reads < 5000) reader.push(bytes, ++reads);
  expect(reads).toBe(limitMib * 16 + 1);
  expect(reader.end(0, 0, null).error).toEqual({
    kind: 'reply_too_large',
    message: `the reply passed ${limitMib} MiB`,
  });
});
