import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { sampleTimings } from '../../../src/engine/metrics/timings.js';
import type { Attempt } from '../../../src/engine/protocol/attempt.js';
import { outputLine, writeReport } from '../../../src/engine/report/write-report.js';
import { readStageSpans } from '../../../src/engine/store/reader.js';
import { readSamples } from '../../../src/engine/store/sample-reader.js';
import { type Db, doublesOf, openExisting } from '../../../src/engine/store/schema.js';
import { parseExact, stringifyExact } from '../../../src/engine/util/json-exact.js';
import { seededRandom } from '../../../src/engine/util/random.js';
import { attempt, recorded, START_MS } from '../report/html/record.js';

const PIECES = ['word', ' ', '\0', '"', '\\', '\n', 'é', '模', '🙂', '\ud800'];

function databaseOf(attempts: Attempt[]): Db {
  const db = openExisting(join(recorded({ attempts }), 'events.db'));
  onTestFinished(() => void db.close());
  return db;
}

test('any chunk times, input and output are stored as blobs, and read back apart', () => {
  const random = seededRandom(1, 'test');
  const some = <Item>(make: () => Item): Item[] => Array.from({ length: Math.floor(random() * 6) }, make);
  const text = (): string => some(() => PIECES[Math.floor(random() * PIECES.length)]).join('');
  const attempts = Array.from({ length: 300 }, (_, sample) => {
    const ended = attempt(sample, 0, 1, { chunkMs: some(() => START_MS + random()), output: text() });
    return { ...ended, input: JSON.stringify(text()), end: sample % 10 === 0 ? null : ended.end };
  });
  const db = databaseOf(attempts);
  expect(
    Array.from(readSamples(db), ({ chunk_ms, input_json, output }) => [[...chunk_ms], input_json, output]),
  ).toEqual(
    attempts.map(({ input, end }) => [
      end?.reply.chunkMs ?? [],
      input,
      end && Buffer.from(end.reply.output).toString(),
    ]),
  );
  const types = 'SELECT DISTINCT typeof(chunk_ms), typeof(input), typeof(output) FROM attempts ORDER BY 1';
  expect(db.prepare(types).raw().all()).toEqual([
    ['blob', 'blob', 'blob'],
    ['null', 'blob', 'null'],
  ]);
});

test.each(['null', '"a \\"b\\"\\n"', '{"id":12345678901234567890,"list":[1e+21,0.1,{}]}'])(
  'a line of outputs.jsonl is compact JSON with the input %s in it',
  (input) => {
    const samples = [...readSamples(databaseOf([{ ...attempt(0, 0, 1), input }]))];
    const [line = ''] = samples.map((sample) => outputLine(sample, sampleTimings(sample)));
    expect(line).toContain(`"status":"completed","input":${input},"output":""`);
    expect(line).toBe(`${stringifyExact(parseExact(line))}\n`);
  },
);

test.each(['{"a":"b', '', '[1\n]'])(
  'the damaged input %j becomes null with a warning, and costs no result',
  async (input) => {
    const folder = recorded({ attempts: [attempt(0, 0, 1), attempt(1, 1, 1)] });
    const db = openExisting(join(folder, 'events.db'));
    db.prepare('UPDATE attempts SET input = CAST(? AS BLOB) WHERE sample = 1').run([input]);
    db.close();
    const { samples, warnings } = await writeReport(folder);
    expect(samples.completed).toBe(2);
    expect(warnings).toContainEqual({ code: 'input_damaged', message: expect.stringContaining('the id 1') });
    const lines = readFileSync(join(folder, 'outputs.jsonl'), 'utf8').trim().split('\n');
    expect(lines.map((line) => JSON.parse(line).input === null)).toEqual([false, true]);
  },
);

test('doubles are read from a blob at any offset', () => {
  const bytes = Buffer.from(Float64Array.of(1.5, -2).buffer);
  for (const offset of [0, 3, 8])
    expect([...doublesOf(Buffer.concat([Buffer.alloc(offset), bytes]).subarray(offset))]).toEqual([1.5, -2]);
});

test('the span of a stage covers all its attempts, however many there are', () => {
  const attempts = Array.from({ length: 20_001 }, (_, sample) => ({
    ...attempt(sample, sample, sample === 2 ? 50_000 : 1),
    stage: sample < 15_000 ? 2 - (sample % 2) : 0,
  }));
  const warmup = { ...attempt(-1, -100, 1), stage: -1 };
  expect([...readStageSpans(databaseOf([...attempts, warmup]), [])]).toEqual([
    [0, { fromMs: START_MS + 15_000, toMs: START_MS + 20_001 }],
    [1, { fromMs: START_MS + 1, toMs: START_MS + 15_000 }],
    [2, { fromMs: START_MS, toMs: START_MS + 50_002 }],
  ]);
});
