import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterAll, expect, test } from 'vitest';
import type { FileRecord, WantedColumns } from '../../../src/engine/datasets/file-record.js';
import { readJsonDocument } from '../../../src/engine/datasets/json-document.js';
import { readRecords } from '../../../src/engine/datasets/records.js';
import { UsageError } from '../../../src/engine/util/errors.js';
import { stringifyExact } from '../../../src/engine/util/json-exact.js';

type Content = string | Buffer;
type Words = Record<string, string>;

const folder = mkdtempSync(join(tmpdir(), 'benchtop-records-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function read(name: string, content: Content, expected: Partial<WantedColumns> = {}): Promise<FileRecord[]> {
  const path = join(folder, 'data');
  writeFileSync(path, content);
  const records: FileRecord[] = [];
  for await (const record of readRecords(path, name, { columns: ['prompt', 'text'], lines: false, ...expected }))
    records.push(record);
  return records;
}

async function words(name: string, content: Content, expected?: Partial<WantedColumns>): Promise<Words[]> {
  return (await read(name, content, expected)).map((record) => record.words());
}

const bytes = (text: string): Buffer => Buffer.from(text, 'latin1');
const utf16 = (text: string): Buffer => Buffer.from(text, 'utf16le');

const CLEAN = 'id,prompt\n007,"café, ""5 €""\nplease"\n1.0,b\n';
const withSeparator = (separator: string): string => CLEAN.replace(/,(?! )/g, separator);

test.each<[string, Content]>([
  ['nothing unusual', CLEAN],
  ['a byte order mark', `\uFEFF${CLEAN}`],
  ['UTF-16', utf16(`\uFEFF${CLEAN}`)],
  ['big-endian UTF-16 with no mark', utf16(CLEAN).swap16()],
  ['Windows-1252', bytes(CLEAN.replace('€', '\x80'))],
  ['gzip', gzipSync(utf16(`\uFEFF${CLEAN}`))],
  ['gzip in two parts', Buffer.concat([gzipSync(CLEAN.slice(0, 9)), gzipSync(CLEAN.slice(9))])],
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['Ctrl-Z at the end', `${CLEAN}\x1a`],
  ['semicolons', withSeparator(';')],
  ['tabs', withSeparator('\t')],
  ['spaced commas', withSeparator(', ')],
  ['spaced bars', withSeparator(' | ')],
  ['a declared separator', `sep=;\n${withSeparator(';')}`],
  ['blank rows', `\n,\n${CLEAN.replace('1.0', ' \n,\n1.0')},,,\n\n`],
  ['empty columns', ',id,prompt,,\n,007,"café, ""5 €""\nplease",,\n,1.0,b\n'],
  ['a title', `"Best" prompts\n${CLEAN}`],
  ['a title with a comma', `Prompts, March\n\n${CLEAN}`],
  ['a title that is a column name', `Prompt\n${CLEAN}`],
  ['a padded header', CLEAN.replace('id,prompt', ' id , prompt\u00a0')],
  ['a repeated header', CLEAN.replace('1.0', '\uFEFFid,prompt\n1.0')],
])('a table with %s', async (_, content) => {
  for (const name of ['a.CSV', 'standard input']) {
    expect(await words(name, content)).toEqual([
      { id: '007', prompt: 'café, "5 €"\nplease' },
      { id: '1.0', prompt: 'b' },
    ]);
  }
});

test.each<[string, Content, Words[]]>([
  ['a.csv', 'Prompt\na, b; c\n"d, e"\n 5" f ', [{ Prompt: 'a, b; c' }, { Prompt: 'd, e' }, { Prompt: ' 5" f ' }]],
  ['a.csv', 'kind,prompt\ntext,a', [{ kind: 'text', prompt: 'a' }]],
  ['a.csv', ',n,n,prompt\n0,1,2,a', [{ column_1: '0', n: '1', n_3: '2', prompt: 'a' }]],
  ['a.csv', 'Jobs;\nx;y\n1,5;2', [{ x: '1,5', y: '2' }]],
  ['a.csv', 'a, b, prompt\n1, 2," c"', [{ a: '1', b: '2', prompt: ' c' }]],
  ['a.csv', 'a,prompt\n1, b ', [{ a: '1', prompt: ' b ' }]],
  ['a.csv', '# From: me\n# To: you\nprompt\na', [{ prompt: 'a' }]],
  ['a.csv', 'prompt\n', []],
  ['a.csv', ',,\n,,\n', []],
  ['a.csv', '', []],
  ['a.tsv', 'id\tprompt\n1\t"Hi" she said', [{ id: '1', prompt: '"Hi" she said' }]],
  ['a.txt', utf16('\uFEFFid\tprompt\r\n1\ta\r\n'), [{ id: '1', prompt: 'a' }]],
  ['a.txt', 'text\n\n "a", b \r\n', [{ '': 'text' }, { '': ' "a", b ' }]],
  ['a.txt', 'Read, text, write\nHello', [{ '': 'Read, text, write' }, { '': 'Hello' }]],
  ['a.txt', bytes('\x84gro\xdf\x93'), [{ '': '„groß“' }]],
  ['a.ndjson', '"a"\n1.50', [{ '': 'a' }, { '': '1.50' }]],
  ['-', '\n{"a":"b"}', [{ a: 'b' }]],
  ['a.ndjson', '[1, 2]', [{ '': '[1,2]' }]],
  ['-', '[{"a":1}]\n[{"a":2}]', [{ '': '[{"a":1}]' }, { '': '[{"a":2}]' }]],
  ['-', '["a", "b"]', [{ '': 'a' }, { '': 'b' }]],
  ['-', '[INST] a', [{ '': '[INST] a' }]],
  ['a.json', '{"prompts": ["a"]}', [{ '': 'a' }]],
  ['a.json', '{"prompt":"a","b":[{"c":1}]}', [{ prompt: 'a', b: '[{"c":1}]' }]],
  ['a.json', '[ ]', []],
  ['a.txt', '{"a":1}', [{ '': '{"a":1}' }]],
  ['a.TSV.gz', gzipSync('prompt\na,b'), [{ prompt: 'a,b' }]],
  ['-', 'prompt\na', [{ prompt: 'a' }]],
  ['-', 'cat\ntext\ndog', [{ '': 'cat' }, { '': 'text' }, { '': 'dog' }]],
])('%s holding %j', async (name, content, expected) => {
  expect(await words(name, content)).toEqual(expected);
});

test('whole lines are given where they are wanted, unless the extension says otherwise', async () => {
  expect(await words('-', '{"a":1}', { lines: true })).toEqual([{ '': '{"a":1}' }]);
  expect(await words('a.txt', 'id\ttext', { lines: true })).toEqual([{ '': 'id\ttext' }]);
  expect(await words('a.jsonl', '{"a":1}', { lines: true })).toEqual([{ a: '1' }]);
});

test('JSON numbers reach a command as they are written', async () => {
  const source = String.raw`{"a": 1.0, "b":1e-4, "\u0063":12345678901234567890, "d":null, "e":true, "f":"\\", "g": {"a": [2.0, "\u00e9\"} "]}}`;
  expect(await words('a.jsonl', source)).toEqual([
    { a: '1.0', b: '1e-4', c: '12345678901234567890', e: 'true', f: '\\', g: '{"a":[2.0,"é\\"} "]}' },
  ]);
});

test.each([
  ['a.csv', '__proto__,prompt\n1,a'],
  ['a.jsonl', '{"__proto__":1,"prompt":"a"}'],
])('__proto__ is a column in %s', async (name, content) => {
  expect(JSON.stringify(await words(name, content))).toBe('[{"__proto__":"1","prompt":"a"}]');
});

test('a row has the line that it starts on', async () => {
  const records = await read('a.csv', 'Title\r\n\r\nid,prompt\r\n1,"a\r\n\r\nb"\r\n\r\n2,c');
  expect(records.map(({ line }) => line)).toEqual([4, 8]);
});

test.each<[string, string, Content]>([
  ['a.csv', 'line 3: it has 1 cell, but the header on line 1 has 2', 'id,prompt\n1,a\n2'],
  ['a.csv', 'line 2: it has 3 cells', 'id,prompt,\n1,a, b'],
  ['a.csv', 'line 1: two columns are called "prompt"', 'prompt, prompt\na,b'],
  ['a.csv', 'line 3: a quote opens and never closes', 'id,prompt\n1,a\n2,"b\n3,c\n'],
  ['a.tsv', 'line 2: a value starts with a quote', 'id\tprompt\n1\t"a\n2\t"b"\n'],
  ['a.csv', 'line 2: a value starts with a quote', 'id,prompt\n1,"say \\"hi\\""\n'],
  ['a.csv', 'line 2: it names the column "text"', 'kind,body\ntext,a\ncode,b'],
  ['a.csv', 'line 1: "Jobs" may be a title', 'Jobs\nx,y\n1,2'],
  ['a.csv', 'line 1: it opens a Markdown code block', '```csv\nprompt\na\n```'],
  ['a.csv', 'line 1: the file is a workbook', 'PK\x03\x04'],
  ['a.parquet', 'line 1: the file is a Git LFS pointer', 'version https://git-lfs.github.com/spec/v1\n'],
  ['a.jsonl.gz', 'line 2: not valid JSON', gzipSync('{}\n{')],
  ['a.txt', 'line 2: it holds a zero byte', 'a\nbc\0'],
  ['a.csv', 'line 3: it holds a zero byte', 'id,prompt\n1,café\n2,wor\0ld\n'],
  ['a.csv', 'line 3: it holds a zero byte', 'id,prompt\n1,café\n2,wo\0rlds\n'],
  ['a.txt', 'line 100001: it holds a zero byte', `${'数据\n'.repeat(100_000)}a\0`],
  ['a.txt', 'line 3: it holds a zero byte', utf16('\uFEFFa\r\nb\r\nc\0')],
  ['a.txt', 'line 2: it holds a zero byte', bytes(`${'caf\xc3\xa9 '.repeat(50_000)}\n\0\ncaf\xe9 au lait\n`)],
  ['a.txt', 'line 2: it is not UTF-8', bytes(`${'caf\xc3\xa9 '.repeat(50_000)}\ncaf\xe9 au lait\n`)],
  ['a.jsonl', 'line 3: not valid JSON', '{}\n\n{"a":'],
  ['a.jsonl', 'line 2: JSON may be nested 200', `{}\n{"a":${'['.repeat(1e6)}`],
  ['a.jsonl', 'line 1: not valid JSON', '{"a":1\n{"a":2}\n'],
  ['a.json', 'line 3 (row 2): not valid JSON', '[\r\n{"a":1},\r\n{"a":NaN}]'],
  ['a.json', 'line 1 (row 2): not valid JSON', '[{"a":1},{"a":"b'],
  ['a.json', 'line 1: not valid JSON: the file ends', '[{"a":1}'],
  ['a.json', 'line 2: not valid JSON: there is "{" in place of "," or "]"', '[{"a":1}\n{"a":2}]'],
  ['a.json', 'line 2: not valid JSON: a comma follows', '[{"a":1},\n]'],
  ['a.json', 'line 3: more follows the end', '[\n{"a":1}]\n[{"a":2}]'],
  ['a.json', 'line 1: both "train" and "test" hold rows', '{"train":[{"a":1}],"test":[{"a":2}]}'],
  ['a.json', 'line 1 (row 1): JSON may be nested 200', '['.repeat(1e6)],
  ['a.json', 'line 2: it holds a zero byte', '[{"a":1},\n{"a":"\0'],
])('%s, %s', async (name, message, content) => {
  const error = await read(name, content).catch((thrown: unknown) => thrown);
  expect(error).toBeInstanceOf(UsageError);
  expect(String(error)).toContain(`${name}, ${message}`);
  expect(String(error)).toMatch(/\.\n[A-Z]/);
});

test('a row past the limit is refused', async () => {
  await expect(read('a.txt', Buffer.alloc(65 * 1024 * 1024, 'a'))).rejects.toThrow('line 1: a row may hold 64 MiB');
});

test('characters and line ends may straddle the pieces in which a file is read', async () => {
  for (let length = 65_530; length <= 65_536; length++) {
    const first = `${'a'.repeat(length)}🙂`;
    const records = await read('a.txt', `${first}\r\né`);
    expect(records.map(({ line, value }) => [line, value === first || value])).toEqual([
      [1, true],
      [2, 'é'],
    ]);
  }
});

test('any values come back from a table as a spreadsheet writes it', async () => {
  const cell = fc.string({ unit: fc.constantFrom(...'aé🙂 ",;|\t\n\\'), maxLength: 6 });
  const rows = fc.array(fc.record({ prompt: cell.map((text) => `${text}x`), note: cell }), { maxLength: 5 });
  const property = fc.asyncProperty(rows, fc.constantFrom(...',;|\t'), async (values, separator) => {
    const quoted = (text: string): string =>
      /["\n]/.test(text) || text.includes(separator) ? `"${text.replaceAll('"', '""')}"` : text;
    const lines = [{ prompt: 'prompt', note: 'note' }, ...values].map(({ prompt, note }) =>
      [prompt, note].map(quoted).join(separator),
    );
    expect(await words('a.csv', lines.join('\r\n'))).toEqual(values);
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

const ROWS = [{ prompt: 'café "]} \\', n: 1 }, { prompt: 'b' }];
const pretty = (value: unknown): string => JSON.stringify(value, null, 2);

test.each<[string, Content]>([
  ['lines', ROWS.map((row) => JSON.stringify(row)).join('\n')],
  ['an array on one line', JSON.stringify(ROWS)],
  ['an array from PowerShell', utf16(`\uFEFF${pretty(ROWS).replaceAll('\n', '\r\n')}`)],
  ['a gzipped array', gzipSync(pretty(ROWS))],
  ['a wrapped array', pretty({ tags: ['a'], info: { b: [{}] }, data: ROWS, ids: [1, 2], more: [], n: 2 })],
  ["jq's output", ROWS.map(pretty).join('\n')],
])('JSON as %s, under any name', async (_, content) => {
  for (const name of ['a.json', 'a.jsonl', 'a.txt', 'a.csv', 'standard input'])
    expect((await read(name, content)).map(({ value }) => value)).toEqual(ROWS);
});

test('a row of an array keeps its 64-bit ids, the spelling of its numbers and every character', async () => {
  const [record] = await read('a.json', '[{"id": 12345678901234567891, "g": [1.0, 1e-4], "prompt": "\\ufeffa"}]');
  expect(stringifyExact(record?.value)).toBe('{"id":12345678901234567891,"g":[1,0.0001],"prompt":"\uFEFFa"}');
  expect(record?.words()).toEqual({ id: '12345678901234567891', g: '[1.0,1e-4]', prompt: '\uFEFFa' });
});

test('a wrapped array may go on past the part that tells its shape', async () => {
  const data = Array.from({ length: 3000 }, (_, id) => ({ id, prompt: 'a'.repeat(500) }));
  const records = await read('-', pretty({ data }));
  expect([records.length, records.at(-1)?.value, records.at(-1)?.line]).toEqual([3000, data.at(-1), 11_999]);
});

test('an array gives the same rows wherever it is split', async () => {
  const values = fc.array(fc.oneof(fc.jsonValue(), fc.string({ unit: fc.constantFrom(...'\\"[]{},') })));
  const property = fc.asyncProperty(values, fc.integer({ min: 1, max: 7 }), fc.nat(2), async (rows, step, indent) => {
    const source = JSON.stringify(rows, null, indent);
    async function* pieces() {
      for (let start = 0; start < source.length; start += step) yield source.slice(start, start + step);
    }
    const found: unknown[] = [];
    for await (const { value } of readJsonDocument(pieces(), 'a', { kind: 'array' })) found.push(value);
    expect(JSON.stringify(found)).toBe(JSON.stringify(rows));
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
});

test('JSON with a character changed is read as JSON.parse reads it, or refused', async () => {
  const source = pretty({ v: 1, data: ROWS, w: [1] });
  const edit = fc.tuple(fc.nat(source.length - 1), fc.constantFrom('', ...'"\\[]{},:x'));
  const property = fc.asyncProperty(edit, async ([at, char]) => {
    const text = source.slice(0, at) + char + source.slice(at + 1);
    const records = await read('a.json', text).catch((error) => void expect(error).toBeInstanceOf(UsageError));
    if (records) expect(Object.values(JSON.parse(text))).toContainEqual(records.map(({ value }) => value));
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test('an endless row in an array, a gzip bomb and a cut gzip file are refused', async () => {
  await expect(read('a.json', `[{"a":"${'a'.repeat(65 * 1024 * 1024)}`)).rejects.toThrow('(row 1): a row may hold 64');
  const bomb = Buffer.concat(Array(10_000).fill(gzipSync(Buffer.alloc(1024 * 1024, ' '))));
  await expect(read('a.json.gz', bomb)).rejects.toThrow('unpacks to over 200 times its size');
  await expect(read('a.csv.gz', gzipSync(CLEAN).subarray(0, -4))).rejects.toThrow('damaged or incomplete gzip');
});
