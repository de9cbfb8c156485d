import { compareGpuIds, type GpuId } from '../protocol/gpu-id.js';
import type { UnusedGpus } from '../protocol/gpus.js';
import type { Warning } from '../protocol/report.js';
import { formatInteger, formatMemory, pluralize } from '../util/format.js';
import { oneLine } from '../util/text.js';
import type { Evidence } from './evidence.js';
import { GpuStageStats } from './gpu-stage-stats.js';
import type { StageEvidence } from './stage-evidence.js';
import { checkStages, makeWarning } from './warning-text.js';

const MIN_THROTTLED = 3;
const THROTTLED_SHARE = 0.1;
/** A single reading may catch a process that is exiting. */
const MIN_SHARED = 2;
const FOREIGN_NAMED = 3;
const WORKERS_NAMED = 8;
const REASONS = { power: 'its power cap', thermal: 'heat', hardware: 'a hardware slowdown' };
const UNREAD = new GpuStageStats();

export function gpuWarnings(evidence: Evidence): Warning[] {
  const gpuIds = [...evidence.workerGpus].sort(compareGpuIds);
  return [...unusedWarnings(evidence.unusedGpus), ...gpuIds.flatMap((id) => deviceWarnings(evidence, id))];
}

function unusedWarnings(unused: UnusedGpus[]): Warning[] {
  if (unused.length === 0) return [];
  const places = [...new Set(unused.map(({ worker, gpus }) => `${worker} on GPU ${gpus.join(',')}`))];
  const more = places.length > WORKERS_NAMED ? ` and ${places.length - WORKERS_NAMED} more` : '';
  const advice = unused.some(({ all }) => all)
    ? 'The work probably ran on the CPU, so tokens per joule are left out. Check that the program is built for this GPU, and read its log: benchtop logs'
    : 'Check that the program is told to use all its GPUs, or lower --gpus-per-worker.';
  const evidence = `The driver never listed a process of ${places.slice(0, WORKERS_NAMED).join(', ')}${more}.`;
  return [makeWarning('gpu_unused', 'A worker did not use a GPU that it was given.', evidence, advice)];
}

function deviceWarnings({ stages, topClocksMhz, delegated }: Evidence, id: GpuId): Warning[] {
  const statsOf = ({ gpuStats }: StageEvidence): GpuStageStats => gpuStats.get(id) ?? UNREAD;
  return [
    ...checkStages(stages, {
      code: 'gpu_throttled',
      headline: `GPU ${id} was throttled.`,
      severity: (stage) => throttledShare(statsOf(stage)),
      evidence: (stage) => describeThrottling(statsOf(stage), topClocksMhz.get(id) ?? 0),
      advice: 'Check its cooling and power limit.',
    }),
    ...checkStages(delegated ? [] : stages, {
      code: 'gpu_in_use',
      headline: `GPU ${id} was shared with a process outside this session.`,
      severity: (stage) => sharedShare(statsOf(stage)),
      evidence: (stage) => describeSharing(statsOf(stage)),
      advice: 'Run again on a free GPU.',
    }),
  ];
}

export function wasShared({ stages }: Evidence, id: GpuId): boolean {
  return stages.some(({ gpuStats }) => sharedShare(gpuStats.get(id) ?? UNREAD) > 0);
}

export function sharedShare({ shared, readings }: GpuStageStats): number {
  return shared.readings >= MIN_SHARED ? shared.readings / readings : 0;
}

function throttledShare({ throttled, readings }: GpuStageStats): number {
  return throttled.readings >= Math.max(MIN_THROTTLED, THROTTLED_SHARE * readings) ? throttled.readings / readings : 0;
}

function describeThrottling({ throttled, readings }: GpuStageStats, topClockMhz: number): string {
  const { reasons, clock, heat } = throttled;
  const causes = [...reasons].map((reason) => REASONS[reason]).join(' and ');
  const slowed =
    clock.mean === null ? '' : `, to ${formatInteger(clock.mean)} MHz from a peak of ${formatInteger(topClockMhz)}`;
  const hot = heat.peak === null || !reasons.has('thermal') ? '' : `, at up to ${heat.peak} °C`;
  return `${causes} slowed it in ${formatInteger(throttled.readings)} of ${pluralize(readings, 'reading')}${slowed}${hot}.`;
}

function describeSharing({ shared, readings }: GpuStageStats): string {
  const names = [...shared.foreign.values()]
    .sort((a, b) => (b.memory_used_mb ?? 0) - (a.memory_used_mb ?? 0))
    .map(({ user, command, pid, memory_used_mb: usedMb }) => {
      const held = usedMb === null ? '' : `, ${formatMemory(usedMb)}`;
      return `${oneLine(`${user}'s ${command ?? 'process'}`, 80)} (PID ${pid}${held})`;
    });
  const named = names.slice(0, FOREIGN_NAMED).join(', ') + (names.length > FOREIGN_NAMED ? ' and others' : '');
  return `${formatInteger(shared.readings)} of ${pluralize(readings, 'reading')} showed ${named}.`;
}
