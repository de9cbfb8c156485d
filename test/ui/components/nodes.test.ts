import { expect, test } from 'vitest';
import { nodeTable } from '../../../src/ui/cli/output/node-table.js';
import { describeStart, progressLine } from '../../../src/ui/cli/output/progress.js';
import { workerTable } from '../../../src/ui/cli/output/status-tables.js';
import { gpuTable } from '../../../src/ui/cli/output/summary/gpus.js';
import { tmuxLine } from '../../../src/ui/cli/output/tmux-line.js';
import { cellsOf } from '../../../src/ui/text/cells.js';
import { press, screenOf } from '../driver.js';
import { onNodes } from '../sample-nodes.js';
import { sampleSnapshot, sized, times } from '../sample-view.js';

const TROUBLED = onNodes(16, 8, { n3: 'lost', n12: 'silent' });

test.each([
  [80, 24],
  [200, 50],
])('at %i by %i, all of 16 nodes have a row, and those in trouble say so', (columns, rows) => {
  const screen = screenOf(sized(columns, rows, TROUBLED));
  for (const host of times(16, (index) => `n${index + 1}`))
    expect(screen).toMatch(new RegExp(`${host} +(up +)?([▁-▆]{8}|(\\d+% +){8}|LOST|SILENT)`));
  expect(screen).toMatch(/n3 +LOST +–/);
  expect(screen).toMatch(/n12 +SILENT/);
  expect(screen.split('\n')[0]).toContain('n3 lost  n12 silent');
  expect(screen).toMatch(/> w0 +n1 +busy/);
});

test.each([
  [20, 8],
  [40, 20],
  [80, 24],
  [130, 30],
])('128 GPUs stay within %i by %i', (columns, rows) => {
  const lines = screenOf(sized(columns, rows, TROUBLED), '2 G').split('\n');
  expect(lines.length).toBeLessThanOrEqual(rows);
  expect(Math.max(...lines.map(cellsOf))).toBeLessThanOrEqual(columns);
});

test('the arrows go from node to node and from GPU to GPU, and Enter shows that GPU', () => {
  const view = sized(80, 24, onNodes(16, 8));
  expect(screenOf(view, '2 down right')).toMatch(/GPU n2:1 +9%/);
  expect(screenOf(view, '2 down right enter')).toMatch(/GPU n2:1 .*given to w9\n/s);
  expect(screenOf(view, '2 down x')).toContain('Kill w8 (on GPU n2:0)');
  expect(press('2 G', view).view.ui.gpu).toBe(127);
  expect(press('2 G left up', view).view.ui.gpu).toBe(118);
});

test('with room for each GPU, its row names its node', () => {
  const screen = screenOf(sized(80, 24, onNodes(2, 2, { n2: 'lost' })));
  expect(screen).toMatch(/n1:0 H100/);
  expect(screen).toMatch(/n2:0 .*node LOST/);
});

test('the start lists the GPUs of a few nodes, and counts those of many', () => {
  expect(describeStart(sampleSnapshot(onNodes(2, 8)))[1]).toBe('GPUs taken: n1:0-7 n2:0-7');
  expect(describeStart(sampleSnapshot(TROUBLED))[1]).toBe('GPUs taken: 128 on 16 nodes');
});

test('status and the one-line reports name the nodes in trouble', () => {
  const snapshot = sampleSnapshot(TROUBLED);
  expect(nodeTable(snapshot.hosts ?? [], snapshot.gpus)).toMatch(/n3 +LOST +0\.40* ms +-12\.5 ms +8 /);
  expect(workerTable(snapshot.workers)).toMatch(/w9 +n2 +busy +\d+ +1 /);
  expect(progressLine(snapshot)).toMatch(/n3 lost.*n12 silent/);
  expect(tmuxLine({ snapshot, answering: true }, 0)).toContain('n3 lost n12 silent');
});

test("a node's GPU memory is unknown if that of one of its GPUs is", () => {
  const { hosts = [], gpus } = sampleSnapshot(onNodes(2, 2));
  const partly = gpus.map((gpu, index) => ({ ...gpu, memory_used_mb: index === 0 ? null : 1024 }));
  expect(nodeTable(hosts, partly)).toMatch(/^n1 .*% +– .*\nn2 .*% +2\.00 /m);
});

test('the summary has a row for each of a few GPUs, or else for each node, or else for all', () => {
  const summaryOf = (nodeCount: number, gpusEach: number): string => {
    const figures = { mean_util_percent: 50, mean_power_w: 400, peak_temperature_c: 70, workers: [] };
    const gpus = (onNodes(nodeCount, gpusEach).gpus ?? []).map((gpu) => ({ ...gpu, ...figures }));
    return gpuTable({ gpus, simulated: false });
  };
  expect(summaryOf(2, 2)).toMatch(/n1:0 .*n2:0 /s);
  expect(summaryOf(16, 8).match(/^n\d+, 8 GPUs +50%/gm)).toHaveLength(16);
  expect(summaryOf(64, 8)).toMatch(/64 nodes, 512 GPUs +50%/);
});
