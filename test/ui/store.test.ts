import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import type { SessionHandle } from '../../src/engine/protocol/control.js';
import type { Inspect, Query } from '../../src/engine/protocol/inspect.js';
import { dispatch } from '../../src/ui/keys/dispatch.js';
import { layoutOf } from '../../src/ui/screens/frame.js';
import { Store } from '../../src/ui/state/store.js';
import { rowsOf } from './driver.js';
import { inspectOf } from './sample-answers.js';
import { sampleSnapshot } from './sample-view.js';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

function watch(changes: Partial<SessionHandle>, browse = false) {
  const asked: Query[] = [];
  const { inspect = inspectOf(sampleSnapshot) } = changes;
  const session: SessionHandle = {
    folder: '/nowhere',
    snapshot: async () => sampleSnapshot({ workers: [] }),
    control: async () => 'Done.',
    close: vi.fn(),
    ...changes,
    inspect: ((query) => asked.push(query) && inspect(query)) as Inspect,
  };
  const onLeave = vi.fn();
  const options = { readOnly: false, quitCancels: false, pane: null, browse };
  const store = new Store(session, options, { onChange: vi.fn(), onLeave });
  onTestFinished(() => store.close());
  const view = () => store.view({ columns: 80, rows: 24 });
  view();
  const key = (name: string) => store.apply(dispatch(view(), name, layoutOf(view())));
  return { store, view, key, asked, onLeave, screen: () => rowsOf(view()).join('\n') };
}

test('a frozen engine is asked once, and its silence is shown until it answers', async () => {
  let thaw = (): void => {};
  const frozen = new Promise<void>((resolve) => {
    thaw = resolve;
  });
  const snapshot = vi.fn(() => frozen.then(() => sampleSnapshot({ workers: [] })));
  const { store, view } = watch({ snapshot });
  store.apply({ control: { verb: 'pause' } });
  await vi.advanceTimersByTimeAsync(5000);
  expect(snapshot).toHaveBeenCalledTimes(1);
  expect(view().silence).toEqual({ seconds: 5, cause: null });
  thaw();
  await vi.advanceTimersByTimeAsync(0);
  expect(view().silence).toBeNull();
  expect(snapshot).toHaveBeenCalledTimes(2);
});

test('snapshots that keep failing show their cause', async () => {
  const { view } = watch({ snapshot: () => Promise.reject(new Error('The folder is gone.')) });
  await vi.advanceTimersByTimeAsync(4000);
  expect(view().silence).toEqual({ seconds: 4, cause: 'The folder is gone.' });
});

test('a slow order blocks no other, and shows again once the other has had its say', async () => {
  const { store, view } = watch({
    control: ({ verb }) => (verb === 'stop' ? new Promise(() => {}) : Promise.reject(new Error('w1 is remote.'))),
  });
  store.apply({ control: { verb: 'stop', worker: 'w0' } });
  expect(view().notice?.text).toBe('stopping w0…');
  store.apply({ control: { verb: 'kill', worker: 'w1' } });
  await vi.advanceTimersByTimeAsync(0);
  expect(view().notice).toEqual({ tone: 'failed', text: 'w1 is remote.' });
  await vi.advanceTimersByTimeAsync(20_000);
  expect(view().notice?.text).toBe('stopping w0…');
});

test('only what is on the screen is asked for and kept, the history once a second', async () => {
  const { view, key, asked } = watch({});
  await vi.advanceTimersByTimeAsync(3000);
  expect(asked).toEqual([]);
  key('5');
  await vi.advanceTimersByTimeAsync(3500);
  expect(asked.map(({ about }) => about)).toEqual(['history', 'history', 'history', 'history']);
  key('3');
  await vi.advanceTimersByTimeAsync(3000);
  expect([asked.length, view().answers]).toEqual([4, {}]);
});

test('a question that hangs is not repeated, and one that fails is', async () => {
  const { key, asked, screen } = watch({
    inspect: ({ about }) => (about === 'samples' ? new Promise(() => {}) : Promise.reject(new Error('No record.'))),
  });
  await vi.advanceTimersByTimeAsync(0);
  for (const name of ['1', 'right', 'right']) key(name);
  await vi.advanceTimersByTimeAsync(5000);
  expect(screen()).toContain('Reading the list…');
  key('5');
  await vi.advanceTimersByTimeAsync(3000);
  expect(screen()).toContain('No record.');
  expect(asked.map(({ about }) => about)).toEqual(['samples', 'history', 'history']);
});

test('a watcher leaves when the engine dies, and one who browses is told and stays', async () => {
  const snapshot = async () => sampleSnapshot({ state: 'interrupted', failure: 'The engine died.', workers: [] });
  const [watcher, browser] = [watch({ snapshot }), watch({ snapshot }, true)];
  await vi.advanceTimersByTimeAsync(5000);
  expect(watcher.onLeave).toHaveBeenCalledWith('ended');
  expect(browser.onLeave).not.toHaveBeenCalled();
  expect(browser.screen()).toMatch(/INTERRUPTED.*40.0 req\/s.*interrupted The engine died/s);
});

test("an ended session shows its report's figures, takes no order, and is left as ended", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'benchtop-store-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const timing = { p50: 77.7, p99: 88.8 };
  const figures = { ttft_ms: timing, tpot_ms: timing, latency_ms: timing, duration_s: 61 };
  const throughput = { samples_per_s: 12.3, output_tokens_per_s: 456 };
  const report = { ...figures, throughput, stages: [], warnings: [], gpus: [{ gpu_id: 0, mean_util_percent: 55 }] };
  writeFileSync(join(folder, 'result_summary.json'), JSON.stringify(report));
  const snapshot = async () => sampleSnapshot({ state: 'completed', workers: [] });
  const { key, screen, asked, onLeave } = watch({ folder, snapshot }, true);
  await vi.waitFor(() => expect(screen()).toMatch(/01:01.*TTFT +77.7 ms.*12.3 req\/s +456 tok\/s.*mean load.* 55%/s));
  key('X');
  expect(screen()).toContain('This session has ended.');
  key('5');
  await vi.advanceTimersByTimeAsync(5000);
  expect(asked.filter(({ about }) => about === 'history')).toHaveLength(1);
  key('q');
  expect(onLeave.mock.calls).toEqual([['ended']]);
});

test('quick presses make one order, and the next press starts from its result', async () => {
  let value = 4;
  const control = vi.fn(async (order) => {
    value = order.concurrency;
    return 'Changed.';
  });
  const snapshot = async () => sampleSnapshot({ workers: [], level: { knob: 'concurrency', value } });
  const { key, view, onLeave } = watch({ control, snapshot });
  for (const name of '++-++') {
    await vi.advanceTimersByTimeAsync(300);
    key(name);
  }
  await vi.advanceTimersByTimeAsync(1000);
  expect([control.mock.calls, view().wantedLoad]).toEqual([[[{ verb: 'load', concurrency: 12 }]], null]);
  for (const name of '+q') key(name);
  await vi.advanceTimersByTimeAsync(0);
  expect([value, onLeave.mock.calls]).toEqual([16, [['detached']]]);
});

test.each(['>y', '+'])('%s is dropped if its step has ended since the last snapshot', async (keys) => {
  let number = 1;
  const control = vi.fn(async () => 'Done.');
  const snapshot = async () =>
    sampleSnapshot({ workers: [], level: { knob: 'rate', value: 5 }, step: { number, of: 3, searching: false } });
  const { key, view } = watch({ control, snapshot });
  await vi.advanceTimersByTimeAsync(0);
  number = 2;
  for (const name of keys) key(name);
  await vi.advanceTimersByTimeAsync(1000);
  expect([control.mock.calls, view().notice?.text]).toEqual([
    [],
    expect.stringContaining('That step has already ended'),
  ]);
  for (const name of keys) key(name);
  await vi.advanceTimersByTimeAsync(1000);
  expect(control).toHaveBeenCalledOnce();
});
