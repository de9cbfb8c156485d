import type { GpuProcess, GpuStatus } from '../../engine/protocol/gpus.js';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import {
  formatCompact,
  formatFixed,
  formatGib,
  formatPercent,
  formatWhole,
  UNKNOWN,
} from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { gpuNotes, ROLE_NAMES } from '../text/gpu-words.js';
import { dim, fit, type Line, styled } from '../widgets/line.js';
import { flow, paragraph, section } from '../widgets/text.js';
import { gpuCharts } from './chart-list.js';
import { chartStack, historyNeed } from './chart-stack.js';
import { awaiting, type Detail } from './pane.js';

const CHART_ROWS = 12;

export const gpuDetail: Detail = {
  needs: (_, columns) => [historyNeed(columns)],

  draw(view, columns) {
    const { gpus, sampler, workers, state } = view.snapshot;
    const gpu = gpus[view.ui.gpu];
    if (gpu === undefined) return { title: 'GPU', notes: [], lines: [[dim('There is no GPU.')]] };
    const given = workers.filter((worker) => worker.gpus.includes(gpu.gpu_id)).map(({ id }) => oneLine(id));
    const history = view.answers.history?.answer;
    const past = history?.gpus.filter(({ gpu_id }) => gpu_id === gpu.gpu_id) ?? [];
    const marks = history?.marks.filter(({ worker }) => worker === null || given.includes(worker)) ?? [];
    const charts = history
      ? chartStack(view, { ...history, marks }, gpuCharts(past, gpus), { columns, rows: CHART_ROWS }, null)
      : awaiting('the history', view.answers.history?.failure, columns);
    const lines = [
      ...flow(
        [[styled('bold', oneLine(gpu.name ?? UNKNOWN))], [dim('given to '), given.join(' ') || 'no worker']],
        columns,
      ),
      ...flow(readings(gpu), columns),
      ...(hasEnded(state) ? [] : section('Processes', processLines(gpu, columns))),
      [],
      ...charts,
    ];
    return { title: `GPU ${gpu.gpu_id}`, notes: gpuNotes([gpu], sampler), lines };
  },
};

function readings(gpu: GpuStatus): Line[] {
  const memory = [formatGib(gpu.memory_used_mb), dim(' peak '), formatGib(gpu.peak_memory_used_mb)];
  return [
    [
      dim('load '),
      formatPercent(gpu.util_percent).padStart(4),
      dim(' peak '),
      formatPercent(gpu.peak_util_percent).padStart(4),
    ],
    [dim('GiB '), ...memory, dim(` of ${formatGib(gpu.memory_total_mb)}`)],
    [dim('power '), formatWhole(gpu.power_w, '').padStart(3), dim(` of ${formatWhole(gpu.power_limit_w, '')} W`)],
    [dim('temperature '), formatWhole(gpu.temperature_c, '°C')],
    [dim('clock '), formatCompact(gpu.sm_clock_mhz), dim(' MHz')],
    [dim('energy '), formatFixed(gpu.energy_j === null ? null : gpu.energy_j / 3600), dim(' Wh')],
  ];
}

function processLines({ processes }: GpuStatus, columns: number): Line[] {
  if (processes === null) return paragraph('dim', 'The driver does not list its processes.', columns);
  if (processes.length === 0) return [[dim('No process.')]];
  const full = columns >= 60;
  const heading = `${'whose'.padEnd(13)}${'GiB'.padStart(5)}${full ? `${'PID'.padStart(9)}  ${'user'.padEnd(10)}` : ''}  command`;
  const rows = processes
    .toSorted((a, b) => (b.memory_used_mb ?? 0) - (a.memory_used_mb ?? 0) || a.pid - b.pid)
    .map((each): Line => {
      const who = full ? [dim(String(each.pid).padStart(9)), '  ', ...fit([oneLine(each.user ?? UNKNOWN)], 10)] : [];
      const memory = formatGib(each.memory_used_mb).padStart(5);
      return [...fit(whose(each, full), 13), memory, ...who, `  ${oneLine(each.command ?? UNKNOWN)}`];
    });
  return [[dim(heading)], ...rows];
}

function whose({ worker, user, role }: GpuProcess, full: boolean): Line {
  if (worker !== null) return [styled('accent', oneLine(worker))];
  if (role !== undefined) return [dim(ROLE_NAMES[role])];
  return user === null ? [dim('unknown')] : [styled('warning', full ? 'someone else' : oneLine(user))];
}
