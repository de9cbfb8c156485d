import { expect, test } from 'vitest';
import { planJobOutput } from '../../../src/engine/plan/job-output.js';
import { LineSplitter } from '../../../src/engine/processes/lines.js';
import { MetricReader } from '../../../src/engine/processes/metric-reader.js';
import type { MetricSeries } from '../../../src/engine/protocol/metrics.js';

const LOSS = String.raw`loss=loss=(\S+)`;

/** What `--metric` has read once these chunks have arrived. */
function read(flag: string, ...chunks: string[]) {
  const found: MetricSeries[] = [];
  const events = { series: (series: MetricSeries) => found.push(series), tooSlow: expect.unreachable };
  const reader = new MetricReader(planJobOutput({ metric: [flag] }).metrics, events);
  const splitter = new LineSplitter();
  for (const chunk of chunks) reader.watch('stderr', splitter.push(Buffer.from(chunk)));
  reader.flush();
  return found[0];
}

test.each([
  ['loss=0.41,', 0.41],
  ['loss=-1.5e-3]', -0.0015],
  ['loss=tensor(0.25, device=cuda)', 0.25],
  ["loss='12,345.5'", 12_345.5],
  ['\x1b[1mloss\x1b[0m=\x1b[32m7\x1b[0m', 7],
  ['loss=nan', null],
  ['loss=-Inf', null],
  ['loss=information', undefined],
])('%j gives %s', (line, value) => {
  expect(read(LOSS, `${line}\n`)?.last).toBe(value);
});

test("each of tqdm's frames counts once, before its line has ended and wherever the chunks are cut", () => {
  const bar = '\r 10%|# | loss=2.5]\r 20%|##| loss=1.25]';
  for (let cut = 1; cut < bar.length; cut++)
    expect(read(LOSS, bar.slice(0, cut), bar.slice(cut))).toMatchObject({ count: 2, sum: 3.75, last: 1.25 });
  expect(read(LOSS, bar, '\n')).toMatchObject({ count: 2 });
});

test('an ordinary line is not read until it has ended', () => {
  expect(read(LOSS, 'loss=1')).toBeUndefined();
  expect(read(LOSS, 'loss=1', '2\n')).toMatchObject({ count: 1, last: 12 });
});

test("the number is the first group that matched, also a group named in Python's way, or else the whole match", () => {
  expect(read(String.raw`x=a (\d)|b (?P<value>\d)`, 'b 4\n')?.last).toBe(4);
  expect(read(String.raw`x=\d+(?= it/s)`, '3 of 9, 25 it/s\n')?.last).toBe(25);
});

test.each([
  [['loss'], 'takes NAME=REGEX'],
  [['loss=('], 'invalid regular expression'],
  [['a=1', 'a=2'], 'names a twice'],
])('--metric %j is refused', (metric, message) => {
  expect(() => planJobOutput({ metric })).toThrow(message);
});
