import { gzipSync } from 'node:zlib';
import { parquetWriteBuffer } from 'hyparquet-writer';
import { expect, test } from 'vitest';
import { UsageError } from '../../../src/engine/util/errors.js';
import { assistant, open, user } from './open.js';

type Options = Parameters<typeof parquetWriteBuffer>[0];

function parquet(columns: Record<string, unknown[]>, options: Partial<Options> = {}) {
  const columnData = Object.entries(columns).map(([name, data]) => ({ name, data }));
  return Buffer.from(parquetWriteBuffer({ columnData, ...options }));
}

/** One raw block, since Node 20 cannot pack zstd. */
function zstdFrame(bytes: Uint8Array) {
  const head = Buffer.from([0x28, 0xb5, 0x2f, 0xfd, 0xa0, 0, 0, 0, 0, 0, 0, 0]);
  head.writeUInt32LE(bytes.length, 5);
  head.writeUIntLE(bytes.length * 8 + 1, 9, 3);
  return Buffer.concat([head, bytes]);
}

const text = (name: string) =>
  ({ name, type: 'BYTE_ARRAY', converted_type: 'UTF8', repetition_type: 'OPTIONAL' }) as const;
const schema: Options['schema'] = [
  { name: 'root', num_children: 2 },
  { name: 'messages', converted_type: 'LIST', repetition_type: 'OPTIONAL', num_children: 1 },
  { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
  { name: 'element', repetition_type: 'OPTIONAL', num_children: 3 },
  ...['role', 'content', 'name'].map(text),
  { name: 'output_tokens', type: 'INT64', repetition_type: 'OPTIONAL' },
];
const messages = Array.from(
  { length: 60 },
  (_, row) => [[user(`é ${row}`)], [], [{ ...user('a'), name: 'n' }, assistant('b'), user(`c ${row}`)]][row % 3],
);
const lengths = messages.map((_, row) => (row % 4 === 0 ? null : BigInt(row)));
const chats = (codec: Options['codec']) =>
  parquet(
    { messages, output_tokens: lengths },
    {
      schema,
      codec,
      compressors: { GZIP: (bytes) => gzipSync(bytes), ZSTD: zstdFrame },
      rowGroupSize: 25,
      pageSize: 64,
    },
  );

test.each(['UNCOMPRESSED', 'SNAPPY', 'GZIP', 'ZSTD'] as const)(
  '%s pages give the same rows as JSONL',
  async (codec) => {
    const same = await open(
      'a.jsonl',
      messages.map((each, row) => ({ messages: each, output_tokens: Number(lengths[row]) || null })),
    );
    const { rows, numbers, warnings } = await open('no-ending', chats(codec));
    expect([rows.length, rows, numbers]).toEqual([40, same.rows, same.numbers]);
    expect(warnings[0]?.message).toContain('20 such rows, the first at row 2.');
  },
);

test('a gzipped file is read too, and jobs get every digit of a long number', async () => {
  const file = gzipSync(parquet({ id: [2n ** 62n + 1n, 5n], timestamp: [new Date(1500), new Date(0)] }));
  const { rows, detected, dataset } = await open('a.gz', file, { command: ['echo', '{id}'], replay: true });
  expect(rows.map(({ words }) => words?.id)).toEqual(['5', '4611686018427387905']);
  expect([detected, dataset.dueMs?.(1)]).toEqual([
    'gzipped Parquet, times in "timestamp" (1.5 s long, with 0.667 rows/s)',
    1500,
  ]);
});

test('a bad row is named by its number, and a bad file by its fault', async () => {
  const file = parquet({ prompt: ['a', 'b', null] }, { rowGroupSize: 2 });
  await expect(open('a.parquet', file)).rejects.toThrow('a.parquet, row 3: "prompt" is empty');
  await expect(open('a.parquet', parquet({ x: ['a'], y: ['b'] }))).rejects.toThrow('It has: x, y.');
  await expect(open('a.parquet', file.subarray(0, -9))).rejects.toThrow('a.parquet: the Parquet file is damaged');
  await expect(open('a.parquet', '<html>')).rejects.toThrow('holds text, not Parquet');
});

test('no damaged byte gives anything but rows or a message', async () => {
  const file = chats('SNAPPY');
  let refused = 0;
  for (let at = 5; at < file.length; at += 23) {
    await open('a.parquet', Buffer.from(file).fill(0xff, at, at + 1)).catch((error) => {
      expect(error).toBeInstanceOf(UsageError);
      refused++;
    });
  }
  expect(refused).toBeGreaterThan(50);
});
