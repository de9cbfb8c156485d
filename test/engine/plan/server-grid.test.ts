import { expect, test } from 'vitest';
import { leastTimeMs } from '../../../src/engine/load/least-time.js';
import { prepare } from '../../../src/engine/plan/plan.js';
import { withDefaults } from '../../../src/engine/plan/saved-defaults.js';
import { parseSettings, withCommand } from '../../../src/engine/plan/settings.js';

const command = ['echo', '{port}', '{seqs}'];
const GRID = { command, grid: ['seqs=1,2'] };
const URL = { url: ['localhost:1'] };

async function planOf(flags: Record<string, unknown>) {
  const launch = { settings: parseSettings(flags, null), label: null, simulated: false };
  const { plan, dataset } = await prepare(launch, async () => ({ kind: 'unavailable', reason: 'none' }));
  dataset.close();
  return plan;
}

test.each([
  [{ command, grid: ['seq=1,2'] }, /Nothing uses \{seq\}.*Did you mean seqs/],
  [{ ...URL, grid: ['seqs=1,2'] }, 'With --url, a grid can vary one of these flags: model, input-tokens'],
  [{ command, grid: ['seqs=1', 'port=1,2'] }, 'benchtop fills itself'],
  [{ command, grid: ['seqs=1', 'concurrency=1,2'] }, 'Write --sweep concurrency='],
  [{ command, grid: ['seqs=1', 'workers=1,2'] }, 'cannot vary --workers'],
  [{ command: [...command, '--grid', 'seqs=1,2'] }, "Put benchtop's own flags before the --"],
  [{ command, grid: ['seqs=1,1'] }, 'lists 1 twice'],
  [{ command, grid: ['seqs=1..1001'] }, 'the most is 1,000'],
  [{ ...URL, grid: ['input-tokens=8,many'] }, 'has the value "many"'],
  [{ ...URL, grid: ['model=a,b'], model: 'c' }, '--model and --grid model do not go together'],
  [{ ...URL, grid: ['input-tokens=8,9'], dataset: 'rows.txt' }, '--input-tokens and --dataset do not go together'],
  [{ command, grid: ['seqs=1', 'gpus-per-worker=1,2'] }, 'no effect without --gpus'],
  [{ command, grid: ['seqs=1', 'gpus-per-worker=1,2'], gpus: '0,1,2' }, '2 does not divide 3 GPUs'],
  [{ ...URL, rank: 'cost' }, '--rank has no effect without --grid'],
  [{ ...GRID, rank: 'speed' }, '--rank takes goodput, throughput'],
  [{ ...GRID, rank: 'cost' }, 'needs --gpu-price'],
  [{ ...GRID, rank: 'goodput' }, 'needs --slo'],
  [{ ...GRID, rank: 'tokens-per-user', 'no-stream': true }, 'needs replies that are streamed'],
  [{ command: ['echo', '{x}'], grid: ['x=1'], 'gpu-price': 2 }, '--gpu-price does nothing with the command target'],
  [{ ...URL, ramp: 'rate=1..9' }, 'Add, for example: --duration'],
  [{ ...URL, ramp: 'rate=1..9', duration: '1m', samples: 9 }, 'Leave out --samples'],
  [{ ...URL, ramp: 'rate=1..9', sweep: 'rate=1,2' }, 'does not go together with --ramp'],
  [{ ...URL, sweep: 'rate=1,2', 'stop-on-miss': true }, 'no effect without --slo'],
  [{ ...URL, slo: 'ttft<1s', 'stop-on-miss': true }, 'no effect without --sweep or --ramp'],
  [{ ...URL, warmup: '1.5' }, 'a time with a unit'],
])('%j is refused', async (flags, message) => {
  await expect(planOf(flags)).rejects.toThrow(message);
});

test('every configuration gets the load of the one with the most workers', async () => {
  const { grid, load } = await planOf({ command, grid: ['seqs=1', 'gpus-per-worker=4,1,2'], gpus: '0-3' });
  expect(grid?.configs.map(({ gpus }) => gpus.join(' '))).toEqual(['0,1,2,3', '0 1 2 3', '0,1 2,3']);
  expect(load).toEqual({ mode: 'concurrency', concurrency: 32 });
});

test('a saved default gives way to a grid over the same flag, and a saved price is not applied to jobs', () => {
  const saved = parseSettings({ ...URL, model: 'saved', 'gpu-price': 2, rank: 'cost' }, null);
  expect(withDefaults(saved, { grid: ['model=a,b'] }).used).toEqual(['url', 'gpu-price', 'rank']);
  expect(withDefaults(saved, {}).used).toEqual(['url', 'model', 'gpu-price']);
  expect(withDefaults(saved, { command: ['echo', '{x}'], grid: ['x=1'] }).used).toEqual([]);
});

test.each([
  [{ samples: 100 }, 0],
  [{ samples: 101, rate: 10, warmup: '5s' }, 15],
  [{ sweep: 'concurrency=1,2,4', duration: '10s' }, 30],
  [{ sweep: 'concurrency=1,2,4', duration: '10s', slo: 'ttft<1s', 'stop-on-miss': true }, 10],
  [{ 'find-max': 'rate=1..100', slo: 'ttft<1s' }, 80],
  [{ ramp: 'rate=1..100', duration: '100s' }, 100],
  [{ ramp: 'rate=1..100', duration: '100s', slo: 'ttft<1s', 'stop-on-miss': true }, 10],
])('a configuration with %j takes at least %i s', async (flags, seconds) => {
  expect(leastTimeMs(await planOf({ ...GRID, ...flags }))).toBe(1000 * seconds);
});

test('a flag after -- replaces the same one of a built-in preset, and is added to any other command', () => {
  const preset = { command: ['serve', 'model', '--parallel', '4', '--metrics', '--port', '{port}'] };
  const given = ['--metrics', '--parallel=8'];
  expect(withCommand(preset, given, true).command).toEqual(['serve', 'model', '--port', '{port}', ...given]);
  expect(withCommand(preset, given).command).toEqual([...preset.command, ...given]);
});
