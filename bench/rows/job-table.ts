import { createRequire } from 'node:module';
import { join } from 'node:path';
import type Database from 'libsql';
import { Meter } from '../meter.js';
import { median, short, whole } from '../numbers.js';
import { type Row, verdictOf } from '../row.js';
import { headless, runSession } from '../session.js';

const COUNT = 100_000;
/** So many jobs really run, and their rows are copied until there are enough. */
const RUN = 1000;
const RATES = ['1e-3', '3e-4', '1e-4', '3e-5'];
const JOB = ['echo', 'lr={lr}', 'loss=0.{seed}'];
const VARIANTS = [[], ['--sort', 'loss'], ['--json'], ['--csv']];
const TARGET_S = 1;

export const jobTable: Row = {
  name: 'job-table',
  needs: [],
  async *measure(rig) {
    const grid = ['--grid', `lr=${RATES.join()}`, '--grid', `seed=1..${RUN / RATES.length}`];
    const flags = ['--workers', 4, ...grid, '--metric', String.raw`loss=loss=(\S+)`, '--', ...JOB];
    const { folder } = await runSession(rig, flags, headless);
    multiplyJobs(folder);
    const timings: { command: string; wallS: number }[] = [];
    for (const variant of VARIANTS) {
      const command = ['jobs', ...variant].join(' ');
      const repeats: number[] = [];
      for (let left = rig.size(5, 1); left > 0; left--) {
        const { wallS, output } = await new Meter(rig, rig.benchtop('jobs', folder, ...variant)).run();
        const listed = output.match(/(done|completed)\b.*\b0\.\d+/g)?.length ?? 0;
        if (listed !== COUNT) throw new Error(`${command} listed ${listed} of ${COUNT} jobs with their loss.`);
        repeats.push(wallS);
      }
      timings.push({ command, wallS: median(repeats) });
    }
    yield {
      row: `listing ${whole(COUNT)} ended jobs, each with two parameters, a metric and a peak of memory`,
      measured: timings.map(({ command, wallS }) => `\`${command}\` ${short(wallS)} s`).join(', '),
      target: `${TARGET_S} s`,
      verdict: verdictOf(timings.every(({ wallS }) => wallS < TARGET_S)),
      data: { timings },
    };
  },
};

/** Each copy gets a seed of its own, and a random loss, so that sorting is real work. */
function multiplyJobs(folder: string): void {
  // A native addon cannot be bundled.
  const Sqlite: typeof Database = createRequire(import.meta.url)('libsql');
  const db = new Sqlite(join(folder, 'events.db'));
  const changes = {
    jobs: "rank = sample, input = json_set(input, '$.seed', '' || sample)",
    attempts: "input = CAST(json_set(CAST(input AS TEXT), '$.seed', '' || sample) AS BLOB)",
    sample_metrics: "value = '0.' || (100000 + abs(random() % 800000))",
  };
  for (const [table, change] of Object.entries(changes)) {
    const step = `UPDATE copy SET sample = sample + ${RUN}; UPDATE copy SET ${change}; INSERT INTO ${table} SELECT * FROM copy;`;
    db.exec(`BEGIN; CREATE TEMP TABLE copy AS SELECT * FROM ${table};
      ${step.repeat(COUNT / RUN - 1)} DROP TABLE copy; COMMIT;`);
  }
  db.exec('INSERT INTO job_memory SELECT sample, attempt, 1000 + abs(random() % 70000) FROM attempts');
  db.close();
}
