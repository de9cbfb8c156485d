import { readFileSync } from 'node:fs';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { chat } from '../../../../src/engine/targets/apis/chat.js';
import { EventShape } from '../../../../src/engine/targets/apis/event-shape.js';
import { Completion } from '../../../../src/engine/targets/apis/openai-reply.js';
import { ReplyReader } from '../../../../src/engine/targets/http/reply-reader.js';
import { fixture } from '../../../support/box.js';
import { cuts, split } from '../http/arbitrary.js';

afterEach(() => void vi.restoreAllMocks());

/** Each read has a time of its own, and lies inside a buffer, as on a socket. */
function read(pieces: Buffer[]) {
  const reader = new ReplyReader(chat.newDecoder(), 200);
  for (const [index, piece] of pieces.entries())
    reader.push(Buffer.concat([Buffer.from('\n'), piece, Buffer.from('\n\n')]), index, 1, 1 + piece.length);
  return reader.end(0, 99, null);
}

function readGenerally(pieces: Buffer[]) {
  const learning = vi.spyOn(EventShape, 'of').mockReturnValue(null);
  const reply = read(pieces);
  learning.mockRestore();
  return reply;
}

/** `@` stands for the inside of a string. The later ones are traps, in which it is not the text, or not all of it. */
const TEMPLATES = [
  '{"id":"é","choices":[{"index":0,"delta":{"content":"@"},"finish_reason":null}],"usage":null}',
  '{"choices": [{"index": 1, "text": "@", "logprobs": -Infinity}]}',
  '{"choices":[{"delta":{"content":"","reasoning_content":"@"}}],"timings":{"cache_n":4}}',
  '{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":"@"}}]}}]}',
  '{"choices":[{"delta":{"content":[{"thinking":[{"text":"@"}]}]},"finish_reason":"stop"}]}',
  '{"choices":[{"delta":{"content":"@"}}],"usage":{"completion_tokens":9,"reasoning_tokens":2}}',
  '{"choices":[{"delta":{"content":"@"}},{"index":1,"delta":{"content":"x"}}]}',
  '{"choices":[{"delta":{"reasoning":"x","content":"@"}}]}',
  '{"choices":[{"delta":{"content":"@","refusal":"x"}}]}',
  '{"choices":[{"delta":{"reasoning":"@","reasoning_content":"@"}}]}',
  '{"choices":[{"delta":{"content":"@","content":"a"}}]}',
  '{"content":"@","choices":[{"text":"\\u0000"}]}',
  '{"x\\"text":"@","choices":[{"text":"a"}]}',
  '{"choices":[{"delta":{"tool_calls":[{"function":{"arguments":{"text":"@"}}}]}}]}',
  '{"choices":[{"delta":{"content":"@"},\ndata:"index":0}]}',
];
const inside = fc.oneof(
  {
    weight: 12,
    arbitrary: fc.constantFrom(
      'a',
      ' the',
      '',
      'é🙂',
      '\\n',
      '\\"',
      '\\\\',
      '\\ud83d',
      '\\ude42',
      'NaN',
      '<cut>',
      '<rest>',
      'é'.repeat(70),
    ),
  },
  { weight: 4, arbitrary: fc.string({ unit: 'binary' }).map((text) => JSON.stringify(text).slice(1, -1)) },
  fc.constantFrom('\\', '\\u00', '\\x', '\\\n', '\t', '\n\n', '\r', 'a","content":"b', '"}}],"error":[{"a":{"b":"'),
);
const BETWEEN = ['event: error\n', 'event: ping\n', 'data: 1\n', ': ping\n\n', 'junk\n', 'x', '\r', 'data: [DONE]\n\n'];
const event = fc.record({
  inside,
  before: fc.oneof({ weight: 12, arbitrary: fc.constant('') }, fc.constantFrom(...BETWEEN)),
});
const run = fc
  .tuple(
    fc.constantFrom(...TEMPLATES),
    fc.constantFrom('data: ', 'data:'),
    fc.constantFrom('\n\n', '\n\n', '\r\n\r\n', '\n\r\n', '\r\r'),
    fc.array(event, { minLength: 2, maxLength: 6 }),
  )
  .map(([template, start, end, events]) =>
    events.map(({ inside, before }) => before + start + template.replaceAll('@', () => inside) + end).join(''),
  );
const stream = fc
  .tuple(fc.array(run, { minLength: 1, maxLength: 3 }), fc.array(fc.tuple(fc.nat(), fc.nat(255)), { maxLength: 1 }))
  .map(([runs, damage]) => {
    // Halves of a character, which must not join.
    const text = Buffer.from(runs.join('')).toString('latin1');
    const bytes = Buffer.from(text.replaceAll('<cut>', '\xc3').replaceAll('<rest>', '\xa9'), 'latin1');
    for (const [at, byte] of damage) bytes[at % bytes.length] = byte;
    return bytes;
  });

test('the shortcut gives the text, the counts and the times of the general way, for any bytes and any split', () => {
  const shortcuts = vi.spyOn(Completion.prototype, 'addChunk');
  fc.assert(
    fc.property(stream, cuts, (bytes, at) => {
      for (const pieces of [[bytes], split(bytes, at)]) expect(read(pieces)).toEqual(readGenerally(pieces));
    }),
    { seed: 8, numRuns: 500 },
  );
  expect(shortcuts.mock.calls.length).toBeGreaterThan(300);
});

test.each(['chat', 'completions'])("most of llama-server's %s events take the shortcut", (api) => {
  const shortcuts = vi.spyOn(Completion.prototype, 'addChunk');
  const text = readFileSync(fixture(`data/llama-${api}-stream.http`), 'utf8');
  const pieces = [Buffer.from(text.slice(text.indexOf('data:')))];
  expect(read(pieces)).toEqual(readGenerally(pieces));
  expect(shortcuts.mock.calls.length).toBeGreaterThan(12);
});

test('long texts, and halves of a character in two events, come out as in the general way', () => {
  const texts = ['a', 'b\xc3', '\xa9', ...[100, 300, 383, 128, 511, 512, 513, 5].map((length) => 'x'.repeat(length))];
  const pieces = texts.map((text) => Buffer.from(`data: {"choices":[{"text":"${text}"}]}\n\n`, 'latin1'));
  expect(read(pieces)).toEqual(readGenerally(pieces));
});

test('a stream whose events never repeat is soon left to the general way', () => {
  const learning = vi.spyOn(EventShape, 'of');
  const events = Array.from({ length: 50 }, (_, id) => `data: {"id":${id},"choices":[{"text":"a"}]}\n\n`);
  expect(read(events.map((each) => Buffer.from(each))).output).toHaveLength(50);
  expect(learning).toHaveBeenCalledTimes(3);
});
