import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { stringifyExact } from '../../../src/engine/util/json-exact.js';
import { open, user } from './open.js';

const tool = { type: 'function', function: { name: 'f', parameters: {} } };

test.each<[object, object]>([
  [
    { tools: '[{"name": "f", "parameters": {}}]', tool_choice: 'auto' },
    { tools: [tool], tool_choice: 'auto' },
  ],
  [
    { tools: [JSON.stringify(tool)], parallel_tool_calls: 'FALSE' },
    { tools: [tool], parallel_tool_calls: false },
  ],
  [{ tools: [{ name: 'f', input_schema: {} }] }, { tools: [tool] }],
  [
    { response_format: '{"type": "json_object"}', stop: '["a"]' },
    { response_format: { type: 'json_object' }, stop: ['a'] },
  ],
  [{ stop: '\n' }, { stop: '\n' }],
  [{ stop: '[END]' }, { stop: '[END]' }],
])('beside a plain prompt, %j is sent as %j', async (columns, body) => {
  const { rows, warnings } = await open('a.jsonl', [{ prompt: 'a', ...columns }]);
  expect([rows, warnings]).toEqual([[{ input: 'a', body }], []]);
});

test.each([
  ['tools', '["calculator"]'],
  ['tools', "[{'name': 'f'}]"],
  ['top_k', '1,000'],
  ['top_k', '1.500'],
  ['temperature', true],
  ['response_format', { type: 'object' }],
  ['max_new_tokens', 0],
  ['system', ['a']],
])('a "%s" of %j is left out, and its line is named', async (column, cell) => {
  const { rows, warnings } = await open('a.jsonl', [
    { prompt: 'a' },
    ...Array(2).fill({ prompt: 'a', [column]: cell }),
  ]);
  expect(rows).toEqual(Array(3).fill({ input: 'a' }));
  expect(warnings[0]).toEqual({
    code: 'values_ignored',
    message: expect.stringMatching(`"${column}".*2 such rows, the first at line 2, where it is`),
  });
});

test('text parts of any spelling are converted, and other unknown parts get a warning', async () => {
  const image = { type: 'image', value: 'cat.png' };
  const parts = ['a', { type: 'input_text', text: 'a' }, { Type: 'text', Content: 'a' }];
  const { rows, warnings } = await open('a.jsonl', [
    { messages: [user(parts)] },
    { messages: [user([image]), user([image])] },
  ]);
  expect(rows[0]?.input).toEqual([user(Array(3).fill({ type: 'text', text: 'a' }))]);
  expect(warnings).toEqual([{ code: 'parts_unrecognised', message: expect.stringContaining('1 such row, at line 2') }]);
});

test('columns that a flag overrides are named too, and those that some row uses are not', async () => {
  const rows = [
    { prompt: 'a', max_tokens: 3, top_p: 1, tools: '[]', timestamp: 0 },
    { prompt: 'a', tools: [tool] },
  ];
  const { warnings } = await open('a.jsonl', rows, { 'max-tokens': 9, 'extra-body': { top_p: 0.5 } });
  expect(warnings.map(({ message }) => message)).toEqual([
    'a.jsonl has columns that are not sent: "timestamp". Add --replay to follow the timestamps. A flag or preset overrides these columns of a.jsonl: "max_tokens", "top_p".',
  ]);
});

const IDS = [2n ** 63n - 2n, 2n ** 63n - 1n];
const parquet = (id: object) =>
  Buffer.from(
    parquetWriteBuffer({
      columnData: [{ name: 'id', data: IDS }],
      schema: [
        { name: 'root', num_children: 1 },
        { name: 'id', repetition_type: 'OPTIONAL', ...id },
      ],
    }),
  );

test.each<[string, string | Buffer]>([
  ['a.json', `[{"id": ${IDS[0]}}, {"id": ${IDS[1]}.0}]`],
  ['a.csv', `id\n${IDS.join('\n')}`],
  ['int.parquet', parquet({ type: 'INT64' })],
  ['decimal.parquet', parquet({ type: 'INT64', converted_type: 'DECIMAL', precision: 19, scale: 0 })],
  [
    'wide.parquet',
    parquet({ type: 'FIXED_LEN_BYTE_ARRAY', type_length: 16, converted_type: 'DECIMAL', precision: 38, scale: 0 }),
  ],
])('the 64-bit ids of %s are exact', async (name, content) => {
  const { rows } = await open(name, content, { command: ['echo', '{id}'] });
  expect(rows.map(({ words }) => words?.id?.replace('.0', ''))).toEqual(IDS.map(String));
  expect(rows.map(({ input }) => stringifyExact(input).replaceAll('"', ''))).toEqual(IDS.map((id) => `{id:${id}}`));
});

test("64-bit block ids are exact in a table's cell and in Parquet", async () => {
  const columnData = [
    { name: 'input_length', data: [1024] },
    { name: 'hash_ids', data: [`[${IDS}]`] },
  ];
  for (const content of [`input_length,hash_ids\n1024,"[${IDS}]"`, Buffer.from(parquetWriteBuffer({ columnData }))])
    expect((await open('a', content)).rows[0]?.trace?.blockIds).toEqual(IDS.map(String));
});
