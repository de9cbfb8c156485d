import { expect, test } from 'vitest';
import { findPreset, readPreset } from '../../../src/engine/plan/presets.js';
import { UsageError } from '../../../src/engine/util/errors.js';
import { saved } from '../datasets/open.js';

const read = (content: string | Buffer) => readPreset(findPreset(saved('a.yaml', content)));
const CLEAN = 'name: café\nconcurrency: 8\nextra-body:\n  top_K: 1\n';

test.each<[string, string | Buffer]>([
  ['a byte order mark and CRLF', `\uFEFF${CLEAN.replaceAll('\n', '\r\n')}`],
  ['CR and Ctrl-Z', `${CLEAN.replaceAll('\n', '\r')}\x1a`],
  ['UTF-16 with no mark', Buffer.from(CLEAN, 'utf16le')],
  ['Windows-1252', Buffer.from(CLEAN, 'latin1')],
  ['other spellings of keys', CLEAN.replace('conc', '--Conc').replace('extra-body', 'EXTRA_BODY')],
  ['document marks', `---\n${CLEAN}---\n`],
  ['a merge', CLEAN.replace('concurrency: 8', '<<: {concurrency: 8}')],
])('a preset with %s', async (_, content) => {
  expect(await read(content)).toEqual({ name: 'café', concurrency: 8, 'extra-body': { top_K: 1 } });
});

const bomb = Array.from(
  { length: 30 },
  (_, level) => `a${level + 1}: &a${level + 1} [*a${level}, *a${level}, *a${level}]`,
);

test.each<[string, string | Buffer]>([
  ['Tabs are not allowed as indentation at line 2', 'env:\n\tA: b'],
  ['Map keys must be unique at line 2', 'name: a\nname: b'],
  ['sets "name" twice', 'name: a\nName: b'],
  ['several YAML documents', 'name: a\n---\nname: b'],
  ['aliases that cannot be expanded (Excessive', `a0: &a0 x\n${bomb.join('\n')}`],
  ['aliases that cannot be expanded (Converting circular', 'extra-body: &a {b: *a}'],
  ['aliases that cannot be expanded (Unresolved', 'dataset: *.csv'],
  ['nested over 100 levels', `env: ${'['.repeat(101)}${']'.repeat(101)}`],
  ['nested over 100 levels', `env: ${'['.repeat(5000)}${']'.repeat(5000)}`],
  ['over the limit of 256 KiB', '#'.repeat(300_000)],
  ['it holds a zero byte', 'name: a\0'],
])('%s', async (message, content) => {
  const error = await read(content).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(String(error)).toContain(message);
});
