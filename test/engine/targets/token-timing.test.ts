import { expect, test } from 'vitest';
import { timingsOf } from '../../../src/engine/metrics/timings.js';
import { chat } from '../../../src/engine/targets/apis/chat.js';
import { ReplyReader } from '../../../src/engine/targets/http/reply-reader.js';
import { sse, token } from '../../support/servers.js';

const ROLE = { choices: [{ delta: { role: 'assistant', content: '' } }] };
const FINISH = token('', 'length');
const [text, empty, silence] = [token(' word'), token(''), null];
const times = (count: number, event: unknown) => Array(count).fill(event);

/** Reads one event every 20 ms, and then the usage. */
function read(events: unknown[], outputTokens: number) {
  const reader = new ReplyReader(chat.newDecoder(), 200);
  for (const [index, event] of events.entries()) if (event !== null) reader.push(Buffer.from(sse(event)), 20 * index);
  const usage = { prompt_tokens: 1, completion_tokens: outputTokens };
  reader.push(Buffer.from(sse({ choices: [], usage }, '[DONE]')), 5000);
  const reply = reader.end(0, 5000, null);
  return { tpotMs: timingsOf(reply, reply.chunkMs).tpotMs, hidden: Boolean(reply.hiddenTokens) };
}

test.each([
  ['empty chunks after the text', [ROLE, ...times(5, text), ...times(34, empty), FINISH], 40, 20, false],
  ['empty chunks before the text', [ROLE, ...times(35, empty), ...times(5, text), FINISH], 40, 20, false],
  ['empty chunks between the text', [ROLE, ...times(20, [text, empty]).flat()], 40, 20, false],
  ['one chunk of text', [ROLE, text, ...times(39, empty)], 40, 20, false],
  ['no text at all', [ROLE, ...times(40, empty)], 40, 20, false],
  ['an end-of-sequence token', [ROLE, ...times(5, text), FINISH], 6, 20, false],
  ['keep-alives, and a late finish', [ROLE, ...times(9, empty), ...times(5, text), silence, FINISH], 5, 20, false],
  ['five tokens a chunk', [text, ...times(7, token(' one two three four five'))], 36, 4, false],
  ['tokens held back until the finish', [ROLE, ...times(5, text), ...times(34, silence), FINISH], 40, 20, true],
  ['tokens held back before the text', [ROLE, ...times(35, silence), ...times(5, text)], 40, 80 / 39, true],
  ['nothing but a finish', [ROLE, FINISH], 40, null, true],
])('TPOT with %s', (_, events, outputTokens, tpotMs, hidden) => {
  expect(read(events, outputTokens)).toEqual({ tpotMs, hidden });
});
