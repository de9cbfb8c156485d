import { cpSync, existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Box, fixture } from '../support/box.js';
import { NvmlStandIn } from '../support/nvml.js';
import { expectStillThere, keyPaths } from './pinned.js';

const SERVER = ['--', process.execPath, fixture('slot-server.mjs'), '--port', '{port}', '--slots', 4, '--ms', 5];
const QUICK_READINGS = ['--gpu-subsamples', 1, '--gpu-subsample-interval', '50ms'];
const JSON_FILES = ['result_summary.json', 'runtime_settings.json', 'session.json', 'outputs.jsonl', 'resources.jsonl'];
const JSON_COMMANDS = ['status', 'ls', 'top', 'report', 'compare', 'jobs'];

/** Runs commands, and keeps all the JSON that they print or write, by the command or file that it came from. */
class Collector {
  readonly nvml = new NvmlStandIn();
  readonly box = new Box(this.nvml.env);
  private readonly values = new Map<string, unknown[]>();

  constructor() {
    onTestFinished(() => this.nvml.remove());
  }

  async json(command: string, ...args: string[]) {
    const value = JSON.parse((await this.box.run(command, '--json', ...args)).stdout);
    this.keep(command, [value]);
    return value;
  }

  /** Runs a session to its end, in the folder `name`. */
  async session(name: string, ...args: (string | number)[]) {
    await this.box.run('run', '--report-dir', name, ...args);
    this.files(name);
  }

  files(folder: string, names = JSON_FILES) {
    for (const name of names) {
      const path = join(this.box.dir, folder, name);
      const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
      const documents = name.endsWith('.jsonl') ? text.split('\n') : [text];
      this.keep(
        name,
        documents.filter(Boolean).map((each) => JSON.parse(each)),
      );
    }
  }

  /** The snapshot that a session has last written to its folder. */
  stored(folder: string) {
    return JSON.parse(readFileSync(join(this.box.dir, folder, 'session.json'), 'utf8')).snapshot;
  }

  keysOf(source: string) {
    return keyPaths(this.values.get(source) ?? []);
  }

  private keep(source: string, values: unknown[]) {
    this.values.set(source, [...(this.values.get(source) ?? []), ...values]);
  }
}

/** A server on a GPU, read while it runs and after it has stopped. */
async function liveServer(seen: Collector) {
  const { box, nvml } = seen;
  nvml.script({ gpus: [{}, { lost: true }] });
  const flags = ['--gpus', 0, '--rate', 50, '--duration', '5m', '--iteration-log', '--events-csv', ...QUICK_READINGS];
  await box.ok('run', '--detach', '--report-dir', 'live', '--slo', 'ttft<1m,latency.p99<1m', ...flags, ...SERVER);
  await expect.poll(async () => (await seen.json('status')).samples.completed).toBeGreaterThan(0);
  const { pid } = (await seen.json('status')).workers[0];
  nvml.script({ gpus: [{ util: 50, usedMb: 100, pids: [pid] }, { lost: true }] });
  const isFull = () => {
    const { workers, gpus, host_use } = seen.stored('live');
    return Boolean(workers[0].server && gpus[0]?.processes?.length && host_use);
  };
  await expect.poll(isFull).toBe(true);
  seen.files('live', ['session.json']);
  for (const command of ['status', 'ls', 'top']) await seen.json(command);
  await box.ok('stop');
  await box.run('wait');
  seen.files('live');
  nvml.script({ initStatus: 9 });
  await seen.json('top');
}

/** Sessions of the other kinds, since each has keys of its own. */
async function otherSessions(seen: Collector) {
  const { box } = seen;
  const job = 'echo "[METRICS]Time.Milliseconds:41|#Model:tagger"; echo "[METRICS]loss:1"; exit {sample}';
  await seen.session('jobs', '--samples', 2, '--env', 'A=b', '--launcher', 'no-such-launcher', '--', 'sh', '-c', job);
  const search = ['--find-max', 'concurrency=1..2', '--slo', 'latency<1m,ttft.p50<1m', '--samples', 5];
  await seen.session('search', ...search, '--input-tokens', '4..8', '--output-tokens', '1..2', ...SERVER);
  await seen.session('sweep', '--sweep', 'rate=200,400', '--arrival', 'gamma', '--samples', 2, '--', 'true');
  box.write('trace.jsonl', '{"timestamp": "2025-01-01T00:00:00Z", "prompt": "a"}\n');
  await seen.session('replay', '--replay', '--dataset', 'trace.jsonl', ...SERVER);
  mkdirSync(join(box.dir, 'model'));
  box.write('model/handler.py', '');
  const worker = ['--', 'python3', fixture('frame-worker.py'), '--sock-type', 'tcp', '--port', '{port}'];
  await seen.session(
    'torchserve',
    '--target',
    'torchserve',
    '--model',
    'model',
    '--dataset',
    box.write('a.txt', 'a\n'),
    ...worker,
  );
  await box.ok('run', '--detach', '--report-dir', 'warming', '--warmup', 1, '--samples', 1, '--', 'sleep', 600);
  await expect.poll(() => seen.stored('warming').warmup).toBeTruthy();
  seen.files('warming', ['session.json']);
  await box.ok('cancel');

  // A verdict on the bottleneck takes a longer run, so this one is rebuilt from a stored session.
  cpSync(fixture('data/sessions/format-1-demo-sweep'), join(box.dir, 'stored'), { recursive: true });
  for (const name of ['live', 'jobs', 'search', 'sweep', 'replay', 'stored']) await seen.json('report', `./${name}`);
  seen.files('stored', ['result_summary.json']);
  for (const name of ['live', 'jobs', 'search', 'sweep', 'replay'])
    await seen.json('compare', `./${name}`, `./${name}`, '--fail-on', '5%');
  await seen.json('compare', './stored', './live');
}

/** A grid, conversations and jobs on nodes have further keys. */
async function storedSessions(seen: Collector) {
  for (const kind of ['grid', 'conversations', 'nodes']) {
    cpSync(fixture(`data/sessions/format-5-${kind}`), join(seen.box.dir, kind), { recursive: true });
    await seen.json('report', `./${kind}`);
    seen.files(kind, ['outputs.jsonl']);
  }
  await seen.json('jobs', './nodes');
  await seen.json('compare', './grid', './grid', './conversations');
}

test('the released JSON keys, session files and CSV columns are still there', { timeout: 180_000 }, async () => {
  const seen = new Collector();
  await liveServer(seen);
  await otherSessions(seen);
  await storedSessions(seen);

  for (const command of JSON_COMMANDS) expectStillThere(`${command}--json`, seen.keysOf(command));
  for (const file of JSON_FILES) expectStillThere(file, seen.keysOf(file));
  const folder = join(seen.box.dir, 'live');
  const files = readdirSync(folder, { recursive: true, encoding: 'utf8' });
  expectStillThere(
    'session-files',
    files.filter((name) => !/^(engine\.|events\.db-)/.test(name)),
  );
  const [header = '', ...rows] = readFileSync(join(folder, 'events.csv'), 'utf8').trimEnd().split(/\r?\n/);
  expectStillThere('events.csv', [
    ...header.split(',').map((name, index) => `column ${index + 1} ${name}`),
    ...rows.map((row) => `event_type ${row.split(',')[1]}`).filter((line) => !line.endsWith(' warning')),
  ]);
});
