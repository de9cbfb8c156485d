import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, fixture } from '../support/box.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

const user = (content: unknown) => ({ role: 'user', content });
const OF_THE_DATASET = ['columns_ignored', 'values_ignored', 'timestamp_unit'];

/** What a server gets from a file, and what the report says about the file. */
async function send(file: string, ...flags: (string | number)[]) {
  const { url, requests } = await mockServer();
  const dataset = fixture(`data/inputs/${file}`);
  const { code, session } = await new Box().finish('--url', url, '--concurrency', 1, '--dataset', dataset, ...flags);
  expect(code).toBe(0);
  const warnings = session.report().warnings.filter((warning) => OF_THE_DATASET.includes(warning.code));
  return { bodies: requests.map(({ body }) => body), warnings };
}

test.each([
  [
    'tools-as-text.jsonl',
    { tools: [{ type: 'function', function: { name: 'weather', parameters: { type: 'object' } } }] },
  ],
  ['system-message.csv', { messages: [{ role: 'system', content: 'Be brief.' }, user('What is a tide?')] }],
  ['guide-len.jsonl', { max_tokens: 5, ignore_eos: true }],
  ['value-parts.jsonl', { messages: [user([{ type: 'text', text: 'Hello' }])] }],
])('all of %s reaches the server', async (file, fields) => {
  expect(await send(file)).toEqual({ bodies: [expect.objectContaining(fields)], warnings: [] });
});

test('a value that cannot be used is left out, with a warning that names its line', async () => {
  const { bodies, warnings } = await send('bad-temp.csv');
  expect(bodies.map(({ temperature }) => temperature)).toEqual([undefined, 0.25]);
  expect(warnings).toEqual([
    { code: 'values_ignored', message: expect.stringMatching(/"temperature".*line 2, where it is "about 0.5"/) },
  ]);
});

test('a real run names the columns that it ignores', async () => {
  expect((await send('image-col.jsonl', '--api', 'completions')).warnings).toEqual([
    { code: 'columns_ignored', message: expect.stringContaining('has columns that are not sent: "image".') },
  ]);
});

test('a trace whose unit is not stated gets a warning, however sparse it is', async () => {
  expect((await send('seconds-sparse.csv', '--replay', '--dataset-samples', 3)).warnings).toEqual([
    { code: 'timestamp_unit', message: expect.stringMatching(/8\.8 s long.*--timestamp-unit s/) },
  ]);
});

test('64-bit block ids that differ in their last digit get different prompts', async () => {
  const { bodies } = await send('ids64.jsonl');
  const starts = bodies.map(({ messages }) => JSON.stringify(messages).slice(0, 60));
  expect(new Set(starts).size).toBe(2);
});

test('a 64-bit id is exact in a job, for a resident worker and in outputs.jsonl', async () => {
  const box = new Box();
  box.write('ids.jsonl', '{"id": 18446744073709551001, "seed": 1}');
  const worker = `require('net').createServer((link) => require('readline').createInterface(link).on('line', (line) =>
    link.write(JSON.stringify({ id: JSON.parse(line).id, output: line }) + '\\n'))).listen(process.argv[2])`;
  const [job, resident] = await Promise.all([
    box.finish('--dataset', 'ids.jsonl', '--', 'echo', '{id}'),
    box.finish('--dataset', 'ids.jsonl', '--', process.execPath, box.write('w.cjs', worker), '{socket}'),
  ]);
  const row = /"input":\{"id":18446744073709551001,"seed":1\}/;
  expect(job.session.outputs()[0].output.trim()).toBe('18446744073709551001');
  expect(resident.session.outputs()[0].output).toMatch(row);
  for (const { session } of [job, resident]) expect(session.read('outputs.jsonl')).toMatch(row);
  expect(job.session.report().warnings).toContainEqual({
    code: 'columns_ignored',
    message: 'ids.jsonl has columns that the command does not use: "seed".',
  });
});

test.for([
  { file: 'system-message.csv', flags: [], sent: 'What is a tide?' },
  { file: 'azure.csv', flags: ['--column', 'ContextTokens', '--dataset-samples', 1], sent: '350' },
])(
  'a session that began when $file was read differently is continued with the same requests',
  async ({ file, flags, sent }) => {
    const box = new Box();
    const { url, requests } = await mockServer((response, _, index) =>
      index === 0 ? response.writeHead(500).end() : response.end(GOOD_STREAM),
    );
    const { session } = await box.finish('--url', url, '--dataset', fixture(`data/inputs/${file}`), ...flags);
    const stored = JSON.parse(session.read('runtime_settings.json'));
    // This is the digest that 0.1.0 records for the file.
    stored.plan.data.digest = createHash('sha256')
      .update(JSON.stringify({ input: sent }))
      .digest('hex');
    writeFileSync(join(session.folder, 'runtime_settings.json'), JSON.stringify(stored));
    await box.ok('continue', '--retry-failed');
    expect(requests.at(-1)?.body.messages).toEqual([user(sent)]);
    expect(session.report().warnings.map(({ code }) => code)).toContain('dataset_read_as_before');
  },
);
