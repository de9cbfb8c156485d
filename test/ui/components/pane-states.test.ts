import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import { screenOf } from '../driver.js';
import { jobsOn, sampleGpu, sampleProcess, sampleWorker, sized, times } from '../sample-view.js';

const unknownGpu = { ...sampleGpu(0), util_percent: null, peak_util_percent: null, memory_used_mb: null };
const withProcess = (id: number, changes: Parameters<typeof sampleProcess>[1]) => ({
  ...sampleGpu(id),
  processes: [sampleProcess(7, changes)],
});

test.each<[Partial<Snapshot>, RegExp]>([
  [{ gpus: [], sampler: { state: 'loading' } }, /Reading the GPUs…/],
  [{ gpus: [], sampler: { state: 'unavailable', reason: 'no driver' } }, /No GPU readings: no driver/],
  [{ sampler: { state: 'stale', reason: 'NVML hangs' } }, /GPUs.*stale: NVML hangs/],
  [{ gpus: [unknownGpu, sampleGpu(1)] }, /H100 80GB +– ▲ +– +– ▲68.5/],
  [{ gpus: [unknownGpu] }, /H100 80GB +– +▲68.5/],
  [{ simulated: true, gpus: [{ ...sampleGpu(0), simulated: true }] }, /SIMULATED[\s\S]*GPUs.*simulated/],
  [{ workers: [{ ...sampleWorker(0), remote: true, log: null }] }, /> w0 +busy +127.0.0.1:8000/],
  [
    { workers: [{ ...sampleWorker(0), state: 'down', note: 'exit code 1' }] },
    /1 down.*0 of 1 up.*> w0 +down.*exit code 1/s,
  ],
  [{ gpus: [{ ...sampleGpu(0), power_w: null, temperature_c: null }, sampleGpu(1)] }, /GiB +– W +–(°C)?\n/],
  [{ gpus: [sampleGpu(0), { ...sampleGpu(1), throttle_reasons: ['thermal'] }] }, /GPUs.* 1 throttled: thermal/],
  [{ gpus: [withProcess(0, {}), withProcess(5, { user: 'bo' })] }, /shared with ana on 0 +also in use: bo on 5/],
  [{ gpus: [withProcess(0, { worker: 'w0' })] }, /2 GPUs ─+\n/],
  [{ gpus: [withProcess(0, { user: null, command: null })] }, /2 GPUs ─+ some owners unknown/],
  [{ last_error: { kind: 'http_500', message: 'out of memory' } }, /last error http_500: out of memory/],
  [{ warnings: [{ code: 'client_lag', message: 'The client lags.' }] }, /1 warning .*warning The client lags./s],
  [{ warmup: { issued: 12, planned: 50 } }, /WARM-UP.*\n.*warm-up +12\/50 sent/],
  [{ ...jobsOn(2), elapsed_s: 3300 }, /36.0 jobs\/h .*60 +running.*> w0 .*job 60/s],
])('says what state things are in: %#', (changes, expected) => {
  expect(screenOf(sized(80, 24, changes))).toMatch(expected);
});

test('every word of every warning can be read', () => {
  const warnings = times(12, (index) => ({ code: 'client_lag', message: `${'word '.repeat(30)}end${index}.` }));
  const view = sized(80, 24, { warnings });
  const read = times(9, (pages) => screenOf(view, `6${' page-down'.repeat(pages)}`)).join('\n');
  for (const index of warnings.keys()) expect(read).toContain(`end${index}.`);
});

test("a server's own load stands beside the client's count, and the worker's use follows as room allows", () => {
  const server = { waiting: 4, running: 20, kv_cache_percent: 62, source: 'vllm' } as const;
  const use = { cpu_percent: 135, memory_rss_mb: 4300, gpu_memory_mb: 49_000 };
  const workers = [
    { ...sampleWorker(0), ...use, server },
    { ...sampleWorker(1), failed: 2 },
  ];
  const at = (columns: number, keys = '') => screenOf(sized(columns, 24, { workers }), keys);
  expect(screenOf(sized(40, 24, { workers: workers.slice(0, 1) }))).toMatch(/w0 +busy +24 in flight +62% KV/);
  expect(at(80)).toMatch(
    /24 in flight +4 waiting +62% KV +2,702 done\n.*24 in flight +– waiting +– KV +2,702 done +2 failed/,
  );
  expect(at(200, 'z')).toMatch(/20 running +62% KV +2,702 done +135% CPU +4.20 GiB RAM +47.9 GiB on GPU/);
});

test('Enter on a worker or a GPU tells the rest', () => {
  const gpus = [
    { ...sampleGpu(0), processes: [sampleProcess(7), sampleProcess(8, { worker: 'w0', memory_used_mb: 20_480 })] },
  ];
  const view = sized(100, 40, { gpus, workers: [{ ...sampleWorker(0), restarts: 1, metrics: { loss: -1.9 } }] });
  expect(screenOf(view, 'enter')).toMatch(
    /shared with ana on 0.*vllm serve.*101 ├ Tell.*102 │ └ Tell.*103 └ Tell.*1 restart.*at 01:40 +SIGKILL.*loss +-1.9\n +2┤.*-1.9┤/s,
  );
  expect(screenOf(view, '2 enter')).toMatch(/given to w0.*w0 +20.0 +8 .*ana +12.0 +7 +python train.py.*GPU util/s);
});

test('a column that is empty in every row is left out', () => {
  const server = { waiting: 0, running: 20, kv_cache_percent: null, source: 'vllm' } as const;
  const workers = times(2, (index) => ({ ...sampleWorker(index), server }));
  const gpus = times(2, (index) => ({ ...sampleGpu(index), power_w: null }));
  const screen = screenOf(sized(120, 24, { workers, gpus }));
  expect(screen).toMatch(/GiB +64°C.*24 in flight +0 waiting +20 running +2,702 done\n/s);
  expect(screen).not.toMatch(/KV|– W/);
});
