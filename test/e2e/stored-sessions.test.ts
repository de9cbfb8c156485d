import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, fixture } from '../support/box.js';

// Folders as a release wrote them, without report.html, engine.reserve and events.db-shm.
// Never change one: add those of a new format beside them.
const STORED = fixture('data/sessions');
const ENDED = readdirSync(STORED).filter((name) => existsSync(join(STORED, name, 'result_summary.json')));
/** What a job, the simulated server and llama-server print. */
const LOG_LINE = /printed by the job|\[simulated\]|\b(srv|slot) /;

test.each(ENDED)('the stored session %s opens in report, compare, logs and attach', async (name) => {
  const box = new Box();
  cpSync(join(STORED, name), join(box.dir, 'old'), { recursive: true });
  const read = (folder: string, file: string) => readFileSync(join(folder, file), 'utf8');
  const lines = (folder: string) =>
    read(folder, 'outputs.jsonl')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  const {
    warnings: _,
    bottleneck: __,
    stages,
    ...figures
  } = JSON.parse(read(join(STORED, name), 'result_summary.json'));

  const terminal = box.terminal(['attach', './old'], { columns: 160, rows: 45 });
  await terminal.waitFor(/COMPLETED.*(Throughput|Jobs done)/s);
  await terminal.waitFor(LOG_LINE);
  terminal.keys('q');
  await terminal.waitFor(/\[exit \d\]/);

  const report = JSON.parse(await box.ok('report', './old', '--json', '--events-csv'));
  expect(report).toMatchObject(figures);
  expect(report.stages).toMatchObject(stages.map(({ bottleneck: _, ...stage }: Record<string, unknown>) => stage));
  expect(lines(join(box.dir, 'old'))).toMatchObject(lines(join(STORED, name)));
  expect(read(join(box.dir, 'old'), 'report.html')).toContain(figures.session);

  const compared = JSON.parse(await box.ok('compare', './old', './old', '--json'));
  expect(compared.stages[0].figures[0]).toMatchObject({ figure: 'samples_per_s', change: 0 });
  expect(await box.ok('logs', './old')).toMatch(LOG_LINE);
});

// The engine got SIGKILL when jobs 0 to 2 had completed, 3 and 4 were running, and 5 to 7 were queued.
// Only events.db-wal records that. Each job appends its number to the file that LEDGER names.
test.each([
  { place: 'on this host', host: hostname(), flags: [] },
  { place: 'on another host', host: `not-${hostname()}`, flags: ['--force'] },
])('continue finishes the stored session that crashed $place', async ({ host, flags }) => {
  const box = new Box();
  box.env.LEDGER = join(box.dir, 'ledger');
  const read = (file: string) => readFileSync(join(box.dir, file), 'utf8');
  cpSync(join(STORED, 'format-1-crashed'), join(box.dir, 'old'), { recursive: true });
  box.write('old/session.json', read('old/session.json').replace('"gpu-box"', JSON.stringify(host)));

  await box.ok('continue', './old', ...flags);

  expect(read('ledger').trim().split('\n').sort()).toEqual(['3', '4', '5', '6', '7']);
  const outputs = read('old/outputs.jsonl').trim().split('\n');
  expect(outputs.map((line) => JSON.parse(line))).toMatchObject(
    [1, 1, 1, 2, 2, 1, 1, 1].map((attempts, id) => ({
      id,
      attempts,
      status: 'completed',
      output: expect.stringContaining(`printed by the job ${id}`),
    })),
  );
  expect(JSON.parse(read('old/result_summary.json'))).toMatchObject({
    outcome: 'completed',
    not_started: 0,
    samples: { issued: 8, completed: 8, failed: 0, cancelled: 0 },
  });
  await box.expectNothingLeft();
});

test('a job can be added to the stored session that crashed, whose earlier jobs stay in its table', async () => {
  const box = new Box();
  box.env.LEDGER = join(box.dir, 'ledger');
  cpSync(join(STORED, 'format-1-crashed'), join(box.dir, 'old'), { recursive: true });
  const manifest = readFileSync(join(box.dir, 'old/session.json'), 'utf8');
  box.write('old/session.json', manifest.replace('"gpu-box"', JSON.stringify(hostname())));

  expect(await box.ok('add', './old', '--set', 'line=added')).toBe('8\n');
  await box.ok('wait', './old', '--strict');

  expect(readFileSync(box.env.LEDGER, 'utf8').trim().split('\n').sort()).toEqual(['3', '4', '5', '6', '7', 'added']);
  expect(JSON.parse(await box.ok('jobs', './old', '--json'))).toMatchObject(
    ['0', '1', '2', '3', '4', '5', '6', '7', 'added'].map((line, id) => ({ id, state: 'completed', params: { line } })),
  );
  await box.expectNothingLeft();
});

// The engine got SIGKILL when the added job 0 had completed, 1 was running, and 2 was waiting for 1.
test('continue runs the added jobs of the stored queue that crashed', async () => {
  const box = new Box();
  cpSync(join(STORED, 'format-5-queue-crashed'), join(box.dir, 'old'), { recursive: true });

  await box.ok('continue', './old', '--force');

  expect(JSON.parse(await box.ok('jobs', './old', '--json'))).toMatchObject(
    [1, 2, 1].map((attempts, id) => ({ id, attempts, state: 'completed' })),
  );
  expect(await box.ok('logs', './old', '--sample', 2)).toContain('printed by the job 2');
  await box.expectNothingLeft();
});
