import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { callsForBell } from '../../../src/ui/hooks/use-bell.js';
import { sampleSnapshot, sampleWorker } from '../sample-view.js';
import { advance, fakeTimers } from './memory-terminal.js';
import { watch } from './watch.js';

beforeEach(fakeTimers);

test('a frozen engine is asked once, and its unresponsive is shown until it answers', async () => {
  let thaw = (): void => {};
  const frozen = new Promise<void>((resolve) => {
    thaw = resolve;
  });
  const snapshot = vi.fn(() => frozen.then(() => sampleSnapshot()));
  const { terminal } = await watch({ snapshot });
  await terminal.type('P');
  await advance(5000);
  expect(snapshot).toHaveBeenCalledTimes(1);
  expect(terminal.screen).toContain('The engine has not answered for 5 s.');
  thaw();
  await advance(50);
  expect(terminal.screen).not.toContain('not answered');
  expect(snapshot).toHaveBeenCalledTimes(2);
});

test('snapshots that keep failing show their cause', async () => {
  const { terminal } = await watch({ snapshot: () => Promise.reject(new Error('The folder is gone.')) });
  await advance(4000);
  expect(terminal.screen).toContain('The engine has not answered for 4 s. The folder is gone.');
});

test('a slow control blocks no other, and shows again after the result of the other', async () => {
  const { terminal } = await watch({
    control: ({ verb }) => (verb === 'stop' ? new Promise(() => {}) : Promise.reject(new Error('w1 is remote.'))),
  });
  await terminal.type('sy');
  expect(terminal.screen).toContain('stopping w0…');
  await terminal.type('jxy');
  expect(terminal.screen).toContain('w1 is remote.');
  await advance(15_000);
  expect(terminal.screen).toContain('stopping w0…');
});

test('only what is on the screen is asked for, the history once a second', async () => {
  const { terminal, asked } = await watch({});
  await advance(1500);
  expect(asked).toEqual([]);
  await terminal.type('5');
  await advance(3500);
  expect(asked.map(({ about }) => about)).toEqual(['history', 'history', 'history', 'history']);
  await terminal.type('3');
  await advance(1500);
  expect(asked).toHaveLength(4);
});

test('a question that hangs is not repeated, and one that fails is', async () => {
  const { terminal, asked } = await watch(
    { inspect: ({ about }) => (about === 'samples' ? new Promise(() => {}) : Promise.reject(new Error('No record.'))) },
    { rows: 12 },
  );
  await terminal.type(['1', '\x1b[C', '\x1b[C']);
  await advance(3000);
  expect(terminal.screen).toContain('Reading the list…');
  await terminal.type('5');
  await advance(3000);
  expect(terminal.screen).toContain('No record.');
  expect(asked.map(({ about }) => about)).toEqual(['samples', 'history', 'history']);
});

test('a watcher leaves when the engine dies, and one who browses is told and stays', async () => {
  const snapshot = async () => sampleSnapshot({ state: 'interrupted', failure: 'The engine died.', workers: [] });
  const watcher = await watch({ snapshot });
  const browser = await watch({ snapshot }, { browse: true, columns: 80, rows: 24 });
  await advance(5000);
  expect([watcher.onLeave.mock.calls, watcher.terminal.restore.mock.calls]).toEqual([[['ended']], [[]]]);
  expect(browser.onLeave).not.toHaveBeenCalled();
  expect(browser.terminal.screen).toMatch(/INTERRUPTED.*40.0 req\/s.*interrupted The engine died/s);
});

test("an ended session shows its report's figures, takes no control, and is left as ended", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'benchtop-report-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const timing = { p50: 77.7, p99: 88.8 };
  const figures = { ttft_ms: timing, tpot_ms: timing, latency_ms: timing, duration_s: 61 };
  const throughput = { samples_per_s: 12.3, output_tokens_per_s: 456 };
  const report = { ...figures, throughput, stages: [], warnings: [], gpus: [{ gpu_id: 0, mean_util_percent: 55 }] };
  writeFileSync(join(folder, 'result_summary.json'), JSON.stringify(report));
  const snapshot = async () => sampleSnapshot({ state: 'completed', workers: [] });
  const { terminal, asked, onLeave } = await watch({ folder, snapshot }, { browse: true, columns: 80, rows: 24 });
  await expect.poll(() => terminal.screen).toMatch(/01:01.*TTFT +77.7 ms.*12.3 req\/s +456 tok\/s.*mean util.* 55%/s);
  await terminal.type('X');
  expect(terminal.screen).toContain('This session has ended.');
  await terminal.type('5');
  await advance(5000);
  expect(asked.filter(({ about }) => about === 'history')).toHaveLength(1);
  await terminal.type('q');
  expect(onLeave.mock.calls).toEqual([['ended']]);
});

test('quick presses make one control, and the next press starts from its result', async () => {
  let value = 4;
  const control = vi.fn(async (order) => {
    value = order.concurrency;
    return 'Changed.';
  });
  const snapshot = async () => sampleSnapshot({ level: { knob: 'concurrency', value } });
  const { terminal, onLeave } = await watch({ control, snapshot });
  for (const key of '++-++') {
    await advance(300);
    await terminal.type(key);
  }
  await advance(1000);
  expect(control.mock.calls).toEqual([[{ verb: 'load', concurrency: 12 }]]);
  expect(terminal.screen).toContain('Changed.');
  await terminal.type('+q');
  expect([value, onLeave.mock.calls]).toEqual([16, [['detached']]]);
});

test.each(['>y', '+'])('%s is dropped if its step has ended since the last snapshot', async (keys) => {
  let number = 1;
  const control = vi.fn(async () => 'Done.');
  const snapshot = async () =>
    sampleSnapshot({ level: { knob: 'rate', value: 5 }, step: { number, of: 3, searching: false } });
  const { terminal } = await watch({ control, snapshot });
  number = 2;
  await terminal.type(keys);
  await advance(1000);
  expect([control.mock.calls, terminal.screen]).toEqual([[], expect.stringContaining('That stage has already ended')]);
  await terminal.type(keys);
  await advance(1000);
  expect(control).toHaveBeenCalledOnce();
});

test('the bell is for a new death or a new end', () => {
  const live = sampleSnapshot();
  const bereaved = { ...live, workers: live.workers.map((worker) => ({ ...worker, deaths: worker.deaths + 1 })) };
  const ended = sampleSnapshot({ state: 'interrupted' });
  expect([callsForBell(live, bereaved), callsForBell(live, ended)]).toEqual([true, true]);
  expect([callsForBell(null, ended), callsForBell(bereaved, bereaved), callsForBell(ended, ended)]).not.toContain(true);
});

test("a worker's death rings the bell once", async () => {
  let deaths = 0;
  const { terminal } = await watch({
    snapshot: async () => sampleSnapshot({ workers: [{ ...sampleWorker(0), deaths }] }),
  });
  deaths = 1;
  await advance(1000);
  expect(terminal.bell).toHaveBeenCalledOnce();
});
