import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import type { GpuStatus } from '../../src/engine/protocol/gpus.js';
import { extendHistory } from '../../src/ui/cli/gpu-history.js';
import { MachineMonitor, readMachine } from '../../src/ui/cli/machine-monitor.js';
import type { MachineView } from '../../src/ui/state/machine.js';
import { startChild } from '../support/children.js';
import { NvmlStandIn } from '../support/nvml.js';

const nvml = new NvmlStandIn();
const home = mkdtempSync(join(tmpdir(), 'benchtop-monitor-'));
for (const [name, value] of Object.entries({ ...nvml.env, BENCHTOP_HOME: home })) vi.stubEnv(name, value);
afterAll(() => {
  nvml.remove();
  rmSync(home, { recursive: true });
});

test('a single reading has the details of the processes, and no history', async () => {
  const { pid } = startChild();
  nvml.script({ gpus: [{ pids: [pid] }] });
  const { processes, history } = await readMachine();
  expect([processes.get(pid)?.arguments, history]).toEqual([['sleep', '600'], null]);
});

test('a refresh adds a view but no history, and a closed monitor can be started again', async () => {
  const { pid, child } = startChild();
  nvml.script({ gpus: [{ util: 40, usedMb: 900, pids: [pid] }] });
  const monitor = new MachineMonitor();
  onTestFinished(() => monitor.close());
  const views: MachineView[] = [];
  monitor.start((view) => views.push(view));
  await expect.poll(() => views.at(-1)?.history?.get(0)?.memory_used_mb).toContain(900);

  child.kill('SIGSTOP');
  monitor.refresh();
  await expect.poll(() => views.at(-1)?.processes.get(pid)?.state).toBe('T');
  expect(views.some((view, index) => view.processes.has(pid) && view.history === views[index - 1]?.history)).toBe(true);

  const count = views.length;
  await monitor.close();
  expect(views).toHaveLength(count);
  nvml.script({ gpus: [{ util: 70 }] });
  monitor.start((view) => views.push(view));
  await expect.poll(() => views.at(-1)?.history?.get(0)?.util_percent.at(-1)).toBe(70);
  expect(views[count - 1]?.history?.get(0)?.util_percent).not.toContain(70);
});

test('the history has a value for each of the last 300 seconds', () => {
  const at = (util_percent: number) => [{ gpu_id: 0, util_percent, memory_used_mb: 5 } as GpuStatus];
  const first = extendHistory(new Map(), at(1), 1e6);
  const later = extendHistory(extendHistory(first, at(2), 1), at(3), 3);
  expect(later.get(0)).toEqual({ util_percent: [1, 2, null, null, 3], memory_used_mb: [5, 5, null, null, 5] });
  expect(extendHistory(later, at(4), 0).get(0)?.util_percent).toEqual([1, 2, null, null, 4]);
  expect(extendHistory(later, at(4), 1e6).get(0)?.util_percent).toEqual([...Array(299).fill(null), 4]);
  expect(first.get(0)?.util_percent).toEqual([1]);
});
