import { appendFileSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { LogSource } from '../../../src/engine/logs/source.js';
import { Bench } from '../processes/bench.js';

async function piecesOf(folder: string, ofJobs: boolean) {
  const source = new LogSource(folder, 'w0', ofJobs);
  await source.refresh(true);
  const pieces = await source.read(0, source.size);
  return pieces.map(({ sample, attempt, stream, bytes }) => `${sample}.${attempt} ${stream} ${bytes}`);
}

function start() {
  const bench = new Bench();
  const logs = join(bench.dir, 'logs');
  mkdirSync(join(logs, 'w0'), { recursive: true });
  return { bench, logs };
}

test('the index tells streams and starts apart, also after a crash, and the log stays raw', async () => {
  const { bench, logs } = start();
  const log = join(logs, 'w0.log');
  await bench.sh(`printf half; until grep -qs half logs/w0.log; do :; done; printf err >&2`, { log }).ended;
  appendFileSync(log, 'lost');
  appendFileSync(join(logs, 'w0.index'), Buffer.alloc(45));
  await new Bench().sh('printf again >&2', { log, heading: 'note' }).ended;
  expect(readFileSync(log, 'utf8')).toBe('halferrlost[benchtop] note\nagain');
  expect(await piecesOf(bench.dir, false)).toEqual([
    '0.1 stdout half',
    '0.1 stderr err',
    '0.0 stdout lost',
    '0.2 benchtop [benchtop] note\n',
    '0.2 stderr again',
  ]);
});

test("a worker's jobs share one index", async () => {
  const { bench, logs } = start();
  for (const name of ['7', '3', '7.2']) await bench.sh(`printf ${name}`, { log: join(logs, `w0/${name}.log`) }).ended;
  expect(await piecesOf(bench.dir, true)).toEqual(['7.1 stdout 7', '3.1 stdout 3', '7.2 stdout 7.2']);
  expect(readdirSync(logs)).toEqual(['w0', 'w0.index']);
});

test('a flood makes few records, and an index that cannot be written holds nothing up', async () => {
  const { bench, logs } = start();
  await bench.sh('seq 1000000', { log: join(logs, 'w0.log') }).ended;
  expect(statSync(join(logs, 'w0.index')).size).toBeLessThan(statSync(join(logs, 'w0.log')).size / 100);
  mkdirSync(join(logs, 'w1.index'));
  await bench.sh('echo kept', { log: join(logs, 'w1.log') }).ended;
  expect(readFileSync(join(logs, 'w1.log'), 'utf8')).toBe('kept\n');
});
