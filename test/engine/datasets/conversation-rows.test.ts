import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { turnRow } from '../../../src/engine/load/conversation.js';
import type { Settings } from '../../../src/engine/plan/options.js';
import { prepare } from '../../../src/engine/plan/plan.js';

const jsonl = (...rows: unknown[]) => rows.map((row) => JSON.stringify(row)).join('\n');
const said = (role: string, content: string) => ({ role, content });

async function open(name: string, text: string, settings: Settings = { 'multi-turn': true }) {
  const dir = mkdtempSync(join(tmpdir(), 'bt-turns-'));
  onTestFinished(() => rmSync(dir, { recursive: true }));
  writeFileSync(join(dir, name), text);
  const launch = {
    settings: { url: ['localhost:1'], dataset: join(dir, name), ...settings },
    label: null,
    simulated: false,
  };
  const prepared = await prepare(launch, async () => ({ kind: 'unavailable', reason: '' }));
  onTestFinished(() => prepared.dataset.close());
  return prepared;
}

const TWO_TURNS = [said('user', 'one'), said('assistant', 'real'), said('user', 'two')];

test.each([
  ['MT-Bench', 'a.jsonl', jsonl({ turns: ['one', 'two'] })],
  ['turns in a CSV cell', 'a.csv', 'turns\n"[""one"", ""two""]"'],
  ['turns as objects', 'a.jsonl', jsonl({ turns: [{ text: 'one' }, { text: 'two' }] })],
  [
    'OpenAI messages',
    'a.jsonl',
    jsonl({ messages: [said('user', 'one'), said('assistant', 'old'), said('user', 'two')] }),
  ],
  ['messages without replies', 'a.jsonl', jsonl({ messages: [said('user', 'one'), said('user', 'two')] })],
  [
    'ShareGPT',
    'a.json',
    JSON.stringify([
      {
        conversations: ['hi', 'one', 'old', 'two', 'old'].map((value, at) => ({
          from: at % 2 ? 'human' : 'gpt',
          value,
        })),
      },
    ]),
  ],
  [
    'a row for each message',
    'a.csv',
    'conversation_id,turn,role,content\na,3,user,two\na,1,user,one\na,2,assistant,old',
  ],
  ['a row for each user turn', 'a.jsonl', jsonl({ session_id: 7, text: 'one' }, { session_id: 7, text: 'two' })],
])('%s gives two turns, and the second has the real reply', async (_, name, text) => {
  const { dataset, plan } = await open(name, text);
  expect([dataset.size, plan.length.samples]).toEqual([1, 2]);
  expect(turnRow(dataset.rowFor(0).row, ['real']).row.input).toEqual(TWO_TURNS);
});

test("an agent's trace replays its recorded history, and the results of one step stay together", async () => {
  const call = { role: 'assistant', content: null, tool_calls: [{ id: 'x' }, { id: 'y' }] };
  const results = ['x', 'y'].map((id) => ({ ...said('tool', 'ok'), tool_call_id: id }));
  const messages = [
    said('system', 's'),
    said('user', 'go'),
    call,
    ...results,
    said('assistant', 'done'),
    said('user', 'more'),
  ];
  const { row } = (await open('a.jsonl', jsonl({ messages }))).dataset.rowFor(0);
  const inputs = [[], ['real'], ['real', 'real']].map((replies) => turnRow(row, replies).row.input);
  expect(inputs).toEqual([messages.slice(0, 2), messages.slice(0, 5), messages]);
});

test("a trace in Anthropic's format replays its recorded history too", async () => {
  const messages = [
    said('user', 'go'),
    { role: 'assistant', content: [{ type: 'tool_use', id: 'x', name: 'ls', input: {} }] },
    { role: 'user', content: [{ type: 'tool_result', tool_use_id: 'x', content: 'ok' }] },
  ];
  const { row } = (await open('a.jsonl', jsonl({ messages }))).dataset.rowFor(0);
  expect(turnRow(row, ['real']).row.input).toEqual(messages);
});

test('too few conversations for the concurrency are warned of, and refused for a sweep', async () => {
  const text = jsonl({ turns: ['one', 'two'] });
  expect((await open('a.jsonl', text, { 'multi-turn': true, concurrency: 4, samples: 6 })).warnings).toMatchObject([
    { code: 'concurrency_not_reached', message: expect.stringMatching(/with 3 conversations.*at least 8/) },
  ]);
  expect((await open('a.jsonl', text, { 'multi-turn': true, concurrency: 4, samples: 8 })).warnings).toEqual([]);
  await expect(
    open('a.jsonl', text, { 'multi-turn': true, sweep: { knob: 'concurrency', levels: [1, 2] } }),
  ).rejects.toThrow('cannot be reached');
});

test('interleaved rows keep their conversations and their own lengths', async () => {
  const rows = [...'abab'].map((session_id, at) => ({ session_id, prompt: `p${at}`, max_tokens: at + 1 }));
  const { row } = (await open('a.jsonl', jsonl(...rows))).dataset.rowFor(1);
  expect([[], ['real']].map((replies) => turnRow(row, replies).row)).toMatchObject([
    { input: 'p1', output: { tokens: 2 } },
    { input: [{ content: 'p1' }, { content: 'real' }, { content: 'p3' }], output: { tokens: 4 } },
  ]);
});

test.each([
  [jsonl({ turns: [{ text: 'one' }, { text: 'two', delay: 2000 }] }), 'columns_ignored'],
  [jsonl({ session_id: 1, text: 'one' }, { session_id: 1, text: 'two', image: 'cat.png' }), 'values_ignored'],
  [jsonl({ prompt: 'one' }), 'single_turns'],
])('%s gets the warning %s', async (text, code) => {
  expect((await open('a.jsonl', text)).warnings).toMatchObject([{ code }]);
});

test.each<[Settings, boolean]>([
  [{}, true],
  [{ 'multi-turn': true }, false],
  [{ api: 'embeddings' }, false],
])("with %j, a conversation's id brings the advice to add --multi-turn: %s", async (settings, isAdvised) => {
  const { warnings } = await open(
    'a.jsonl',
    jsonl({ conversation_id: 'a', text: 'one', turns: ['one', 'two'] }),
    settings,
  );
  const ignored = warnings.find(({ code }) => code === 'columns_ignored');
  expect(ignored?.message.includes('Add --multi-turn')).toBe(isAdvised);
});

test('without the flag, a list sends its first turn, prompts stay single, and messages are one request', async () => {
  const listed = await open('a.jsonl', jsonl({ turns: ['one', 'two'] }), {});
  expect(listed.dataset.rowFor(0).row).toEqual({ input: 'one' });
  expect(listed.warnings).toMatchObject([{ code: 'later_turns_cut' }]);
  const prompts = jsonl({ session_id: 7, text: 'one' }, { session_id: 7, text: 'two' });
  expect((await open('a.jsonl', prompts, {})).dataset.size).toBe(2);
  const messages = jsonl(...TWO_TURNS.map((message) => ({ conversation_id: 'a', ...message })));
  expect((await open('a.jsonl', messages, {})).dataset.rowFor(0).row.input).toEqual(TWO_TURNS);
});

test.each<[string, Settings, RegExp]>([
  [jsonl({ turns: ['one'] }, { turns: ['one', 5] }), { 'multi-turn': true }, /line 2: turn 2 is 5/],
  [jsonl({ input_length: 9 }), { 'multi-turn': true }, /trace, which has no turns/],
  [
    jsonl({ turns: ['one'] }),
    { 'multi-turn': true, api: 'completions' },
    /--multi-turn does nothing with the completions API/,
  ],
  [jsonl({ turns: ['one'] }), { turns: 3 }, /does not go with --dataset/],
  [jsonl({ turns: ['one'] }), { 'think-time': [1, 1] }, /no effect without --multi-turn/],
])('%s with %o is refused', async (text, settings, message) => {
  await expect(open('a.jsonl', text, settings)).rejects.toThrow(message);
});
