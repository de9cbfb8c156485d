import fc from 'fast-check';
import { token } from '../../../support/servers.js';

export const cuts = fc.array(fc.nat(), { maxLength: 30 });

export function split(bytes: Buffer, at: number[]) {
  const edges = [0, ...at.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b)];
  return edges.map((edge, index) => bytes.subarray(edge, edges[index + 1]));
}

const form = fc.record({
  text: fc.string({ unit: 'binary', minLength: 1 }),
  ending: fc.constantFrom('\n', '\r\n', '\r'),
  space: fc.constantFrom('', ' '),
  spread: fc.boolean(),
  before: fc.subarray([': a comment', ':', 'id: 7', 'id', 'retry: 100', 'retry: soon', 'new: field', 'event: message']),
  heartbeat: fc.constantFrom([], ['event: ping', 'data: alive', ''], ['data', ''], ['']),
});

/** A stream of some texts, with every liberty of the standard. */
export const wellFormed = fc.tuple(fc.boolean(), fc.array(form, { minLength: 1, maxLength: 5 })).map(([bom, forms]) => {
  const events = forms.map(({ text, ending, space, spread, before, heartbeat }) => {
    const data = JSON.stringify(token(text), null, spread ? 1 : 0).split('\n');
    return ['id: 1', ...heartbeat, ...before, ...data.map((line) => `data:${space}${line}`), '', ''].join(ending);
  });
  const bytes = Buffer.from(`${bom ? '\uFEFF' : ''}${events.join('')}data: [DONE]\n\n`);
  return { bytes, texts: forms.map(({ text }) => text) };
});

const KEYS =
  'choices delta message content text index finish_reason usage completion_tokens prompt_tokens_details timings error detail tool_calls function arguments reasoning_details thinking';

/** JSON with the protocol's names in all the wrong places. */
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 5 },
    fc.constantFrom(null, true, 0, -1, 3, 1e99, '', 'é', 'stop'),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(fc.constantFrom(...KEYS.split(' ')), tie('value'), { maxKeys: 4 }),
  ),
}));

const fragment = fc.oneof(
  fc.constantFrom('data:', 'event: error', 'error:', '[DONE]', '\n', '\r', '\n\n', ':', ' ', '{', '"', '\uFEFF', 'NaN'),
  value.map((each) => JSON.stringify(each)),
  value.map((each) => `data: ${JSON.stringify(each)}\n\n`),
  value.map((each) => `data: ${JSON.stringify({ choices: [{ delta: each }, each], usage: each })}\n\n`),
  fc.uint8Array({ maxLength: 8 }),
);

export const anyBody = fc
  .array(fragment, { maxLength: 8 })
  .map((all) => Buffer.concat(all.map((each) => Buffer.from(each))));

/** `bytes` with noise written over a part. */
export function damaged(bytes: Buffer) {
  return fc.tuple(fc.nat(bytes.length), fc.uint8Array({ minLength: 1 })).map(([at, noise]) => {
    const copy = Buffer.from(bytes);
    Buffer.from(noise).copy(copy, at);
    return copy;
  });
}
