import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { rankRuns } from '../../../src/engine/compare/rank-runs.js';
import { readSummaryFile } from '../../../src/engine/compare/summary-file.js';
import { Box } from '../../support/box.js';

const STORED = join(import.meta.dirname, '../../fixtures/data/sessions/format-1-demo-sweep/result_summary.json');
const TEXT = readFileSync(STORED, 'utf8');
const WINDOWS = `\uFEFF${TEXT.replaceAll('\n', '\r\n')}`;

function read(content: string | Buffer) {
  const file = join(new Box().dir, 'baseline');
  writeFileSync(file, content);
  return readSummaryFile(file);
}

test.each([
  ['UTF-8 with a BOM', Buffer.from(WINDOWS)],
  ['UTF-16 from PowerShell', Buffer.from(WINDOWS, 'utf16le')],
  ['big-endian UTF-16', Buffer.from(WINDOWS, 'utf16le').swap16()],
])('a summary is read from %s', async (_, bytes) => {
  expect((await read(bytes)).report).toEqual(JSON.parse(TEXT));
});

test.each([
  ['', 'it is empty'],
  [TEXT.slice(0, 500), 'it is not valid JSON'],
  ['{"format": 1, "stages": []}', 'it is some other JSON.\nSave one with: benchtop report SESSION --json'],
  ['SQLite format 3\0', 'binary'],
  [TEXT.replace(/"format": ?1/, '"format": 2'), 'a newer benchtop'],
  [TEXT.replace('"ttft_ms"', '"other"'), 'its key ttft_ms is missing'],
  [
    TEXT.replace(/"concurrency": ?4/, '"concurrency": "4"'),
    'its key stages.1.load.concurrency has the wrong value "4"',
  ],
])('a file that is not a summary is refused: %#', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test('the sweep of an older release is ranked at its best load, per GPU', async () => {
  const run = await readSummaryFile(STORED);
  expect(rankRuns([run, run]).sessions[1]?.result).toMatchObject({
    stage: 1,
    value: JSON.parse(TEXT).stages[1].throughput.goodput_per_s / 2,
    efficiency: { per: 'gpu', count: 2 },
  });
});

test('a summary that does not record its workers is ranked with those of the other sessions, and says so', async () => {
  const run = await readSummaryFile(STORED.replace('demo-sweep', 'jobs'));
  const { sessions, warnings } = rankRuns([run, { ...run, file: undefined, setup: { workers: 2 } }]);
  expect([sessions[1]?.change, warnings.map(({ code }) => code)]).toEqual([0, ['workers_assumed']]);
});

test('a superseded stage is left out', async () => {
  const report = JSON.parse(TEXT);
  report.stages = [
    { ...report.stages[1], superseded: true },
    { ...report.stages[1], stage: 2 },
  ];
  expect((await read(JSON.stringify(report))).levels.map(({ stages }) => stages)).toEqual([[2]]);
});
