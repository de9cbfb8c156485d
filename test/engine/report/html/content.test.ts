import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeReport } from '../../../../src/engine/report/write-report.js';
import { at, attempt, job, opening, openingJobs, pageOf, printed, recorded } from './record.js';

const FAILED = { error: { kind: 'exit_1', message: 'no' } };

function many<Item>(length: number, make: (index: number) => Item) {
  return Array.from({ length }, (_, index) => make(index));
}

test.each([
  ['no sample', opening()],
  ['not even an event', []],
])('a session with %s gets a page that says so, and no empty section', async (_, events) => {
  const { headings, charts, source } = await pageOf({ events });
  expect(headings).toEqual(['No sample was issued']);
  expect(charts).toEqual({});
  expect(source).toContain('Copyright (c) 2022 Leon Sorokin');
  expect(source.includes('SIMULATED')).toBe(events.length > 0);
});

test('a histogram that is thinned keeps the shares of a dataset that repeats, and says so', async () => {
  const attempts = many(20_000, (id) => attempt(id, id, id % 4 === 0 ? 900 : 100));
  const { charts, source } = await pageOf({ attempts });
  const shares = charts.Latency.series[0].values.filter(Boolean);
  expect(shares).toEqual([expect.closeTo(75, 0), expect.closeTo(25, 0)]);
  expect(source).toMatch(/drawn from (9,99|10,00)\d of 20,000 samples/);
  expect(Object.keys(charts)).toEqual(['Latency']);
});

test('the histogram of TPOT counts hidden tokens as the table does', async () => {
  const reply = (decodeMs: number) => ({ outputTokens: 11, chunkMs: [1_700_000_000_010], decodeMs });
  const { charts } = await pageOf({ attempts: [attempt(0, 0, 500, reply(100)), attempt(1, 0, 500, reply(400))] });
  expect(charts.TPOT.series[0].values.filter(Boolean)).toEqual([50, 50]);
});

test('failed, frozen, warm-up and superseded attempts are in no histogram', async () => {
  const others = [
    attempt(2, 0, 150, FAILED),
    { ...attempt(3, 0, 150), disturbed: true },
    attempt(-1, 0, 150),
    attempt(4, 0, 150),
    { ...attempt(4, 200, 150, FAILED), attempt: 2 },
  ];
  const { charts } = await pageOf({ attempts: [attempt(0, 0, 100), attempt(1, 0, 200), ...others] });
  expect(charts.Latency.series[0].values.filter(Boolean)).toEqual([50, 50]);
});

test('jobs that overlap get rows, and after a crash and a continue they still line up with the events', async () => {
  const hourMs = 3_600_000;
  const kill = (afterMs: number) => at(afterMs, { type: 'control', verb: 'kill', worker: 'w0' });
  const { charts, overlay } = await pageOf({
    events: [...opening(), kill(5000), ...opening(hourMs, 1), kill(hourMs + 3000)],
    attempts: [
      job(0, 1000, 2000),
      { ...job(1, 2000, 0), end: null },
      { ...job(1, hourMs + 1000, 2000, FAILED), attempt: 2, stage: 1 },
    ],
  });
  expect(charts.Jobs.lanes[0].bars).toEqual([
    [1, 3, 0, 0, '#0', '#0 completed\n2 s'],
    [2, 5, 1, 2, '#1', '#1 cancelled\n–'],
    [6, 8, 0, 1, '#1', '#1 failed (exit_1)\n2 s'],
  ]);
  expect(overlay.rules.map((rule: { at: number }) => rule.at)).toEqual([5, 8]);
});

test('many jobs are merged, and neither the one failure nor its peak of memory is lost', async () => {
  const { charts, source } = await pageOf({
    attempts: many(3000, (id) => job(id, id * 10, 9, id === 2321 ? FAILED : {})),
    observations: many(3000, (sample) => ({
      type: 'job-memory',
      sample,
      attempt: 1,
      gpuMemoryMb: sample === 2321 ? 70_000 : 100,
    })),
  });
  const { bars } = charts.Jobs.lanes[0];
  expect(bars.length).toBeLessThan(2100);
  expect(bars.filter(([, , , key]: number[]) => key === 1)).toEqual([
    [23.21, 23.219, 1, 1, '#2321', expect.any(String)],
  ]);
  expect(charts['Peak by job'].series[1].values.filter(Boolean)).toEqual([70_000]);
  expect(source).toContain('The 3,000 jobs are merged');
  expect(source).toContain('the highest of 10 jobs');
});

test('a page that cannot be written is a warning, and the other files stand', async () => {
  const folder = recorded({ attempts: [attempt(0, 0, 100)] });
  mkdirSync(join(folder, 'report.html'));
  const report = await writeReport(folder);
  expect(report.warnings.at(-1)).toEqual({
    code: 'html_report_failed',
    message: expect.stringContaining('benchtop report'),
  });
  expect(JSON.parse(readFileSync(join(folder, 'result_summary.json'), 'utf8'))).toEqual(report);
  expect(readFileSync(join(folder, 'outputs.jsonl'), 'utf8')).toContain('"latency_ms":100');
  expect(readdirSync(folder).filter((name) => name.endsWith('.tmp'))).toEqual([]);
});

test('a long table of jobs keeps the lowest, the highest and the failures, and says so', async () => {
  const { source } = await pageOf({
    events: openingJobs(),
    attempts: many(1000, (id) => job(id, id, 10, id === 500 ? FAILED : {})),
    metrics: many(1000, (id) => printed(id, id, { loss: 5000.5 - id })),
  });
  const shown = [4001.5, 4501.5, 5000.5].map((loss) => source.includes(`<data value="${loss}">`));
  expect(shown).toEqual([true, false, true]);
  // The failed job is listed, with no value to sort by.
  expect(source).toMatch(/<data value="">4,?500\.5</);
  expect(source).toContain('401 of 1,000 jobs');
});
