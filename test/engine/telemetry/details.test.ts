import { afterAll, expect, onTestFinished, test } from 'vitest';
import { safeArguments } from '../../../src/engine/telemetry/host/process-arguments.js';
import { IS_ROOT, NOBODY_UID, startChild } from '../../support/children.js';
import { NvmlStandIn } from '../../support/nvml.js';
import { NO_SUCH_PID, sample } from './harness.js';

const nvml = new NvmlStandIn();
afterAll(() => nvml.remove());

test('a GPU process is described until it has gone, and readings never hold its arguments', async () => {
  const argv = [process.execPath, '-e', 'for (;;);', '--', '--lr', '3e-4', '--api-key'];
  const { pid, start_ticks, child } = startChild([...argv, 'hunter2hunter2']);
  const { sampler, readings } = sample(
    nvml,
    { gpus: [{ pids: [pid, NO_SUCH_PID] }] },
    { withDetails: true, batched: true },
  );
  await expect.poll(() => sampler.details()[0]?.cpu_percent ?? 0).toBeGreaterThan(0);
  expect(sampler.details()).toMatchObject([{ pid, start_ticks, own: true, arguments: [...argv, '[redacted]'] }]);
  expect(sampler.details()[0]?.memory_rss_mb).toBeGreaterThan(0);
  expect(sampler.details()[0]?.age_s).toBeLessThanOrEqual(process.uptime() + 1);

  child.kill('SIGSTOP');
  await expect.poll(() => sampler.details()).toMatchObject([{ state: 'T', cpu_percent: 0 }]);
  child.kill('SIGKILL');
  await expect.poll(() => sampler.details()).toEqual([]);
  expect(JSON.stringify(readings)).not.toContain('--lr');
});

test('there are no details unless they are asked for', async () => {
  const { sampler } = sample(nvml, { gpus: [{ pids: [startChild().pid] }] });
  await sampler.inventory();
  expect(sampler.details()).toEqual([]);
});

test.runIf(IS_ROOT)("another user's process is not root's own", async () => {
  const { pid } = startChild(undefined, NOBODY_UID);
  const { sampler } = sample(nvml, { gpus: [{ pids: [pid] }] }, { withDetails: true, subsampleIntervalMs: 3_600_000 });
  await sampler.inventory();
  expect(sampler.details()).toMatchObject([{ pid, own: false, arguments: ['sleep', '600'], cpu_percent: null }]);
});

test("in a container, a local process that only has the number of one of the host's is left out", async () => {
  nvml.setContainer(true);
  onTestFinished(() => nvml.setContainer(false));
  const { pid } = startChild();
  const { sampler } = sample(nvml, { gpus: [{ pids: [pid] }] }, { withDetails: true });
  await sampler.inventory();
  expect([sampler.gpus()[0]?.processes?.[0]?.pid, sampler.details()]).toEqual([pid, []]);
});

test.each([
  ['python\0\0train.py\0', ['python', '', 'train.py']],
  ['VLLM::EngineCore --api-key abcdef\0\0\0', ['VLLM::EngineCore --api-key [redacted]']],
  ['sh\0-c\0HF_TOKEN=abcdef run\0', ['sh', '-c', 'HF_TOKEN=[redacted] run']],
  ['echo\0\u001b[2Ja\nb\0', ['echo', 'a b']],
])('the command line %j is shown as %j', (commandLine, shown) => {
  expect(safeArguments(commandLine)).toEqual(shown);
});

test('a long command line is cut, and a secret across the cut stays hidden', () => {
  const shown = safeArguments(['x'.repeat(4070), 'https://me:hunter2hunter2hunter2@host', 'y'.repeat(1e6)].join('\0'));
  expect(shown.slice(1)).toEqual(['https://me:[redacted]…']);
  expect(safeArguments('a\0'.repeat(1e5)).join(' ').length).toBeLessThan(4100);
});
