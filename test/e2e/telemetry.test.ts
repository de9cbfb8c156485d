import { userInfo } from 'node:os';
import { expect, onTestFinished, test } from 'vitest';
import { Box } from '../support/box.js';
import { NvmlStandIn } from '../support/nvml.js';
import { scripted } from '../support/servers.js';

const QUICK = ['--gpu-subsamples', 2, '--gpu-subsample-interval', '40ms'];

function machine() {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  nvml.script({ gpus: [{}, {}] });
  return { nvml, box: new Box(nvml.env) };
}

test('each job gets its own peak of GPU memory, and one on the wrong GPU is flagged', async () => {
  const { nvml, box } = machine();
  box.write('jobs.txt', 'a\nb\nc\n');
  const job = ['sh', '-c', 'until [ -e "$1" ]; do sleep 0.02; done', '_', '{}'];
  const session = await box.start('--gpus', 0, '--dataset', 'jobs.txt', ...QUICK, '--', ...job);
  const hold = async (sample: number, memoryMb: number, card: number) => {
    const { workers } = await session.until(({ oldest, workers }) => oldest[0]?.id === sample && workers[0]?.pid);
    const used = { usedMb: memoryMb, processes: [{ pid: workers[0]?.pid ?? 0, memoryMb }] };
    nvml.script({ gpus: card === 0 ? [used, {}] : [{}, used] });
    await session.until(({ workers }) => workers[0]?.gpu_memory_mb === memoryMb);
  };
  await hold(0, 70_000, 0);
  await hold(0, 500, 0);
  box.write('a', '');
  await hold(1, 2000, 1);
  box.write('b', '');
  box.write('c', '');
  await session.ended();

  expect(session.outputs().map((each) => each.peak_gpu_memory_mb)).toEqual([70_000, 2000, null]);
  const { warnings, gpus } = session.report();
  expect(warnings).toEqual([{ code: 'gpu_not_given', message: expect.stringContaining('w0 uses GPU 1') }]);
  expect(gpus[0]).toMatchObject({ peak_memory_used_mb: 70_000, workers: ['w0'] });
});

test('a kill says whether the memory came back, and who holds the rest', async () => {
  const { nvml, box } = machine();
  const session = await box.start('--gpus', '0,1', '--duration', '1m', ...QUICK, ...scripted());
  const { workers } = await session.until(({ state }) => state === 'running');
  const [first, second] = workers.map(({ pid }) => ({ pid: pid ?? 0, memoryMb: 60_000 }));
  const stranger = { pid: process.pid, memoryMb: 4000 };
  const stuck = { usedMb: 60_000, processes: second && [second] };
  nvml.script({ gpus: [{ usedMb: 64_000, processes: first && [first, stranger] }, stuck] });
  const { gpus } = await session.until(({ workers }) => workers.every((each) => each.gpu_memory_mb === 60_000));
  expect(gpus[0]?.processes?.map(({ worker }) => worker)).toEqual(['w0', null]);

  const answers = workers.map(({ id }) => session.control({ verb: 'kill', worker: id }));
  await session.until(({ workers }) => workers.every(({ state }) => state === 'down'));
  nvml.script({ gpus: [{ usedMb: 4000, processes: [stranger] }, stuck] });
  expect(await answers[0]).toContain(
    `GPU 0 got 58.6 GiB back. Also there: ${userInfo().username}'s PID ${process.pid} with 3.91 GiB.`,
  );
  expect(await answers[1]).toContain(`GPU 1 has not got its memory back: w1's PID ${second?.pid}`);
});

test("readings are on the samples' clock, and give the energy of the worker's GPU", async () => {
  const { nvml, box } = machine();
  nvml.script({ gpus: [{ powerW: 200, util: 60 }, { powerW: 700 }] });
  const { session } = await box.finish('--gpus', 0, '--duration', '1s', ...QUICK, ...scripted());
  const { energy, duration_s, tokens } = session.report();
  expect((energy.joules ?? 0) / duration_s).toBeCloseTo(200, -1);
  expect(energy.output_tokens_per_j).toBe((tokens.output ?? 0) / (energy.joules ?? 0));

  const readings = session
    .read('resources.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));
  const sent = session.outputs().map(({ sent_at }) => sent_at);
  expect(readings[0].timestamp).toBeLessThan(Math.min(...sent));
  expect(readings.at(-1).timestamp).toBeGreaterThan(Math.max(...sent));
  const busy = readings.findLast(({ workers }) => workers[0]?.memory_rss_mb > 10);
  expect(busy).toMatchObject({ workers: [{ id: 'w0' }], gpus: [{ power_w: 200 }, { power_w: 700 }] });
  expect(busy.engine.memory_rss_mb).toBeGreaterThan(10);
  expect(busy.memory_percent).toBeGreaterThan(0);
});
