import { existsSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/engine/util/errors.js';
import { firstLine, type Options, Rig } from './rig.js';
import type { Figure, Row } from './row.js';
import { agents } from './rows/agents.js';
import { cluster } from './rows/cluster.js';
import { conversations } from './rows/conversations.js';
import { dashboard } from './rows/dashboard.js';
import { dataset } from './rows/dataset.js';
import { grid } from './rows/grid.js';
import { jobTable } from './rows/job-table.js';
import { jobs } from './rows/jobs.js';
import { key } from './rows/key.js';
import { lag } from './rows/lag.js';
import { launch } from './rows/launch.js';
import { memory } from './rows/memory.js';
import { open } from './rows/open.js';
import { queue } from './rows/queue.js';
import { stall } from './rows/stall.js';
import { flood, paced } from './rows/streams.js';
import { timing } from './rows/timing.js';
import { top } from './rows/top.js';
import { readSetting, tableHead, tableLine } from './table.js';

const ROWS = [
  paced,
  flood,
  lag,
  timing,
  stall,
  launch,
  memory,
  dataset,
  conversations,
  grid,
  open,
  top,
  dashboard,
  key,
  jobs,
  queue,
  jobTable,
  cluster,
  agents,
];
const USAGE = `Usage: npm run bench -- [row..] [options]

Rows: ${ROWS.map(({ name }) => name).join(', ')}. "streams" is the first two. The default is all.

  --quick          shorter runs, for tuning
  --json FILE      also write the figures, with the numbers behind them
  --bin PATH       measure this bin/benchtop.js, which must be built
  --top-node PATH  measure top under this Node.js too`;

try {
  await main();
} catch (error) {
  console.error(`${messageOf(error)}\n\n${USAGE}`);
  process.exitCode = 2;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      quick: { type: 'boolean', default: false },
      json: { type: 'string' },
      bin: { type: 'string', default: fileURLToPath(new URL('../../bin/benchtop.js', import.meta.url)) },
      'top-node': { type: 'string' },
      help: { type: 'boolean', short: 'h' },
    },
  });
  if (values.help) return console.log(USAGE);
  const rows = chooseRows(positionals);
  // npm runs a script in the package's folder, but the user's paths start where the user stands.
  const located = (path: string): string => resolve(process.env.INIT_CWD ?? '', path);
  const topNode = values['top-node'];
  const options = { bin: located(values.bin), quick: values.quick, topNode: topNode ? located(topNode) : null };
  if (!existsSync(options.bin)) throw new Error(`${options.bin} does not exist.`);

  const setting = readSetting(options);
  const figures: (Figure & { name: string })[] = [];
  const save = (): void => {
    if (values.json) writeFileSync(located(values.json), `${JSON.stringify({ ...setting, figures }, null, 2)}\n`);
  };
  save();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => process.exit(130));
  console.log(tableHead(setting));
  for (const row of rows) {
    for await (const figure of measure(row, options)) {
      figures.push({ name: row.name, ...figure });
      console.log(tableLine(figure));
      save();
    }
  }
  console.log(`\nIt took ${Math.round(process.uptime())} s.`);
  if (figures.some(({ verdict }) => verdict === 'failed')) process.exitCode = 1;
}

function chooseRows(words: string[]): Row[] {
  if (words.length === 0) return ROWS;
  return words.flatMap((word) => {
    if (word === 'streams') return [paced, flood];
    const row = ROWS.find(({ name }) => name === word);
    if (!row) throw new Error(`There is no row "${word}".`);
    return row;
  });
}

async function* measure(row: Row, options: Options): AsyncIterable<Figure> {
  const missing = ['cc', ...row.needs].filter((program) => firstLine(program, '--version') === null);
  if (missing.length > 0) {
    yield { row: row.name, measured: `install ${missing.join(' and ')}`, target: '', verdict: 'skipped' };
    return;
  }
  const rig = new Rig(options);
  const close = (): void => rig.close();
  process.on('exit', close);
  try {
    yield* row.measure(rig);
  } catch (error) {
    console.error(`${row.name}: ${messageOf(error)}`);
    yield { row: row.name, measured: messageOf(error).split('\n')[0] ?? '', target: '', verdict: 'failed' };
  } finally {
    process.off('exit', close);
    close();
  }
}
