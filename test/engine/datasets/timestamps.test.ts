import { expect, test } from 'vitest';
import { open } from './open.js';

const replay = (times: unknown[], settings = {}) =>
  open(
    'a.jsonl',
    times.map((timestamp) => ({ timestamp, prompt: 'a' })),
    { replay: true, ...settings },
  );

test('rows are replayed in time order, and ties keep the order of the file', async () => {
  const { numbers, dataset, digest } = await replay([900, 100.5, '900', 100]);
  expect(numbers).toEqual([3, 1, 0, 2]);
  expect([0, 1, 2, 3, 4].map((sample) => dataset.dueMs?.(sample))).toEqual([0, 0.5, 800, 800, 800]);
  expect((await replay([900, 101, 900, 100])).digest).not.toBe(digest);
  expect((await replay([3, 2, 1], { 'dataset-samples': 2 })).numbers).toEqual([2, 1]);
});

test('jobs are replayed by ISO dates', async () => {
  const table = 'Timestamp,x\n2025-01-31T13:00:01.25+01:00,a\n2025-01-31 12:00,b\n2025-01-31T12:00:02Z,c';
  const { rows, dataset, detected } = await open('a.csv', table, { replay: true, command: ['echo', '{x}'] });
  expect(rows.map(({ words }, sample) => [words?.x, dataset.dueMs?.(sample)]).join(' ')).toBe('b,0 a,1250 c,2000');
  expect(detected).toBe('CSV, times in "Timestamp" (2 s long, with 1 rows/s)');
});

test('Unix seconds get a warning', async () => {
  expect((await replay([1.7e9, 1.7e9 + 5])).warnings[0]?.message).toContain('--timestamp-unit s');
  expect((await replay([1.7e9, 1.7e9 + 5], { 'replay-speed': 0.002 })).warnings).toEqual([]);
  expect((await replay([1.7e12, 1.7e12 + 5])).warnings).toEqual([]);
});

const spaced = (count: number, gap: number) => Array.from({ length: count }, (_, row) => row * gap);

test.each([
  [20, 3, {}, '57 ms long, with 333 rows/s', 1],
  [2400, 0.25, {}, '600 ms long, with 4,000 rows/s', 1],
  [12, 60, {}, '660 ms long, with 16.7 rows/s', 1],
  [20, 3, { 'replay-speed': 0.001 }, '57 s long, with 0.333 rows/s at speed 0.001', 0],
  [20, 3, { 'dataset-samples': 3 }, '6 ms long, with 333 rows/s', 1],
  [100, 50, {}, '5 s long, with 20 rows/s', 1],
  [20, 0, {}, 'all at once', 0],
])('%i rows %d apart, with %j, are %s', async (count, gap, settings, pace, doubts) => {
  const { detected, warnings } = await replay(spaced(count, gap), settings);
  expect(detected).toBe(`JSONL, prompts in "prompt", times in "timestamp" (${pace})`);
  expect(warnings.map(({ code }) => code)).toEqual(Array(doubts).fill('timestamp_unit'));
});

test('a column that names its unit is believed', async () => {
  const rows = spaced(20, 3).map((timestamp_ms) => ({ timestamp_ms, prompt: 'a' }));
  expect((await open('a.jsonl', rows, { replay: true })).warnings).toEqual([]);
});

test.each([
  [undefined, '--replay needs a column "timestamp". It has: prompt.'],
  [null, '"timestamp" is empty'],
  ['01/02/2025 12:00', '"timestamp" is "01/02/2025 12:00".'],
  ['2025-02-30', '"timestamp" is "2025-02-30".'],
  ['2025-02-03', '"timestamp" is "2025-02-03", but the first is a number'],
])('a second timestamp of %s is refused', async (time, message) => {
  await expect(replay([0, time])).rejects.toThrow(`a.jsonl, line 2: ${message}`);
});

test.each([
  ['timestamp_s', 2],
  ['Timestamp us', 2e6],
  ['timestamp_ns', 2e9],
])('%s is read in its own unit', async (column, time) => {
  const rows = [0, time].map((each) => ({ [column]: each, prompt: 'a' }));
  const { dataset, warnings } = await open('a.jsonl', rows, { replay: true });
  expect([dataset.dueMs?.(1), warnings]).toEqual([2000, []]);
});

test("whole numbers in a Mooncake trace are milliseconds by that format's definition, and fractions are in unitProblem", async () => {
  const codes = async (gap: number) => {
    const rows = spaced(20, gap).map((timestamp) => ({ timestamp, input_length: 9, hash_ids: [1] }));
    return (await open('a.jsonl', rows, { replay: true })).warnings.map(({ code }) => code);
  };
  expect([await codes(300), await codes(300.5)]).toEqual([[], ['timestamp_unit']]);
});

test('Unix nanoseconds, which no number holds exactly, are still times', async () => {
  const lines = ['1700000000000000001', '1700000002000000001'].map((time) => `{"timestamp": ${time}, "prompt": "a"}`);
  expect((await open('a.jsonl', lines.join('\n'), { replay: true })).warnings[0]?.message).toContain('nanoseconds');
});
