import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync } from 'node:fs';
import { userInfo } from 'node:os';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { planTelemetry } from '../../../src/engine/plan/plan.js';
import { makeTreeTag, newSessionTag, withTreeTag } from '../../../src/engine/processes/tags.js';
import { programAndScript } from '../../../src/engine/telemetry/host/process-names.js';
import type { TreePeak } from '../../../src/engine/telemetry/sampler/readings.js';
import { NvmlStandIn } from '../../support/nvml.js';
import { NO_SUCH_PID, sample } from './harness.js';

const nvml = new NvmlStandIn();
afterAll(() => nvml.remove());

const sessionTag = newSessionTag();
const [TAG, SECOND_TAG, FOREIGN_MARK] = [
  makeTreeTag(sessionTag, 1),
  makeTreeTag(sessionTag, 2),
  makeTreeTag(newSessionTag(), 1),
];
const workerOf = (treeTag: number) => ([TAG, SECOND_TAG].includes(treeTag) ? 'w0' : null);
const user = userInfo().username;

function start(treeTag: number, [file = '', ...args] = ['sleep', '600'], holding?: string) {
  const input = holding === undefined ? 'ignore' : openSync(holding, 'w');
  const child = withTreeTag(treeTag, (env) =>
    spawn(file, args, { env: { ...process.env, ...env }, stdio: [input, 'ignore', 'ignore'] }),
  );
  if (input !== 'ignore') closeSync(input);
  const exited = once(child, 'exit');
  const end = async () => {
    child.kill('SIGKILL');
    await exited;
  };
  onTestFinished(end);
  return { pid: Number(child.pid), end };
}

test("each process is a worker's or someone else's, and a worker's trees add up", async () => {
  const [idle, foreign] = [start(TAG), start(FOREIGN_MARK)];
  const { sampler } = sample(nvml, { gpus: [{ pids: [idle.pid, foreign.pid, NO_SUCH_PID] }] }, { workerOf });
  await sampler.inventory();
  expect(sampler.gpus()[0]?.processes).toEqual([
    { pid: idle.pid, user, command: 'sleep', memory_used_mb: 100, worker: 'w0' },
    { pid: foreign.pid, user, command: 'sleep', memory_used_mb: 100, worker: null },
    { pid: NO_SUCH_PID, user: null, command: null, memory_used_mb: 100, worker: null },
  ]);
  await expect.poll(() => sampler.latest()?.workers).toMatchObject([{ id: 'w0', cpu_percent: 0, gpu_memory_mb: 100 }]);

  const busy = start(SECOND_TAG, [process.execPath, '-e', 'const held = Buffer.alloc(2 ** 27, 1); for (;;) held[0]++']);
  nvml.script({ gpus: [{ pids: [idle.pid, busy.pid] }] });
  const worker = () => sampler.latest()?.workers[0];
  await expect.poll(() => worker()?.memory_rss_mb).toBeGreaterThan(128);
  await expect.poll(() => worker()?.cpu_percent).toBeGreaterThan(5);
  expect(worker()?.gpu_memory_mb).toBe(200);

  nvml.script({ gpus: [{}] });
  await expect.poll(() => worker()?.gpu_memory_mb).toBe(0);
  nvml.script({ gpus: [{ processes: [{ pid: idle.pid, memoryMb: null }] }] });
  await expect.poll(() => worker()?.gpu_memory_mb).toBeNull();
});

// Scripted by reads, since a starved machine could stretch the gap between two. At the default pace, 300 ms hold one.
test("a 300 ms spike shows in the GPU's peak and in the tree's", async () => {
  const { gpu_subsamples: subsamples, gpu_subsample_interval_ms: subsampleIntervalMs } = planTelemetry({});
  const spike = Array(Math.floor(300 / subsampleIntervalMs)).fill(70_000);
  const memoryMb = [1000, 1000, ...spike, 1000];
  const [first, second] = [start(TAG), start(TAG)];
  const gpus = [{ usedMb: memoryMb, processes: [{ pid: first.pid, memoryMb }] }, { pids: [first.pid, second.pid] }];
  const peaks: TreePeak[] = [];
  const { sampler } = sample(
    nvml,
    { gpus },
    { subsamples, subsampleIntervalMs, onReading: (_, treePeaks) => peaks.push(...treePeaks) },
  );
  await expect.poll(() => peaks.length).toBeGreaterThan(1);
  expect(peaks.slice(0, 2)).toEqual([1200, 70_200].map((gpuMemoryMb) => ({ treeTag: TAG, gpuMemoryMb })));
  expect(sampler.gpus()[0]).toMatchObject({ memory_used_mb: 1000, peak_memory_used_mb: 70_000 });
});

test('a process that has ended keeps its worker while the driver lists it, and its peak after that', async () => {
  const { pid, end } = start(TAG);
  const peaks: TreePeak[][] = [];
  const { sampler } = sample(
    nvml,
    { gpus: [{ processes: [{ pid, memoryMb: [10, 5000] }] }] },
    {
      workerOf,
      subsampleIntervalMs: 3_600_000,
      timeouts: { probeMs: 20_000 },
      onReading: (_, treePeaks) => peaks.push(treePeaks),
    },
  );
  await sampler.inventory();
  await end();
  expect(await sampler.probe()).toMatchObject([{ processes: [{ pid, user, worker: 'w0', memory_used_mb: 5000 }] }]);

  nvml.script({ gpus: [{}] });
  await sampler.close();
  expect(peaks).toEqual([[{ treeTag: TAG, gpuMemoryMb: 10 }], [{ treeTag: TAG, gpuMemoryMb: 5000 }]]);
});

test('in a container, PIDs are believed only if all of them name users of a GPU here', async () => {
  nvml.setContainer(true);
  onTestFinished(() => nvml.setContainer(false));
  const [bystander, holder] = [start(TAG), start(TAG, undefined, nvml.deviceFile)];
  const { sampler } = sample(nvml, { gpus: [{ pids: [bystander.pid] }] }, { workerOf, timeouts: { probeMs: 20_000 } });
  const nobody = { user: null, command: null, worker: null };
  await sampler.inventory();
  expect(sampler.latest()).toMatchObject({ gpus: [{ processes: [nobody] }], workers: [{ gpu_memory_mb: null }] });

  nvml.script({ gpus: [{ pids: [holder.pid, NO_SUCH_PID] }] });
  expect(await sampler.probe()).toMatchObject([{ processes: [nobody, nobody] }]);
  nvml.script({ gpus: [{ pids: [holder.pid] }] });
  expect(await sampler.probe()).toMatchObject([{ processes: [{ user, worker: 'w0' }] }]);
});

test.each([
  [['/opt/venv/bin/python3.12', '-u', '/work/train.py', '--token', 'secret'], 'python3.12 train.py'],
  [['python', '-m', 'vllm.entrypoints.api', '--api-key=secret'], 'python -m vllm.entrypoints.api'],
  [['python', '-c', 'login("secret")'], 'python'],
  [['./llama-server', 'secret'], 'llama-server'],
  [['VLLM::EngineCore --key a/secret'], 'VLLM::EngineCore'],
  [['python', '\u001b[2Jrun\n.py'], 'python run .py'],
])('%j is shown as %s', (argv, command) => {
  expect(programAndScript(argv)).toBe(command);
});
