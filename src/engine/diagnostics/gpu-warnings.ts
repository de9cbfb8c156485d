import type { UnusedGpus } from '../protocol/gpus.js';
import type { Warning } from '../protocol/report.js';
import { formatInteger, formatMemory, pluralize } from '../util/format.js';
import { oneLine } from '../util/text.js';
import type { Evidence } from './evidence.js';
import { GpuStageStats } from './gpu-stage-stats.js';
import type { StageEvidence } from './stage-evidence.js';
import { makeWarning, worstOf } from './warning-text.js';

const LEAST_THROTTLED = 3;
const THROTTLED_SHARE = 0.1;
/** One reading can catch a process on its way out. */
const LEAST_SHARED = 2;
const STRANGERS_NAMED = 3;
const WORKERS_NAMED = 8;
const REASONS = { power: 'its power cap', thermal: 'heat', hardware: 'a hardware slowdown' };
const UNREAD = new GpuStageStats();

/** Workers' GPUs that went unused, were throttled, or that someone else used. */
export function gpuWarnings(evidence: Evidence): Warning[] {
  return [...unusedWarnings(evidence.unusedGpus), ...cardWarnings(evidence)];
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

function cardWarnings({ stages, workerGpus, topClocksMhz, delegated }: Evidence): Warning[] {
  return [...workerGpus]
    .sort((a, b) => a - b)
    .flatMap((id) => {
      const card = ({ cards }: StageEvidence): GpuStageStats => cards.get(id) ?? UNREAD;
      const throttled = worstOf(
        stages,
        (stage) => throttledShare(card(stage)),
        (stage) => describeThrottling(card(stage), topClocksMhz.get(id) ?? 0),
      );
      const shared = worstOf(
        stages,
        (stage) => (delegated ? 0 : sharedShare(card(stage))),
        (stage) => describeSharing(card(stage)),
      );
      return [
        ...(throttled === null ? [] : [makeWarning('gpu_throttled', `GPU ${id} was throttled.`, throttled)]),
        ...(shared === null ? [] : [makeWarning('gpu_in_use', `GPU ${id} was shared with someone else.`, shared)]),
      ];
    });
}

export function sharedShare({ shared, readings }: GpuStageStats): number {
  return shared.readings >= LEAST_SHARED ? shared.readings / readings : 0;
}

function throttledShare({ throttled, readings }: GpuStageStats): number {
  return throttled.readings >= Math.max(LEAST_THROTTLED, THROTTLED_SHARE * readings)
    ? throttled.readings / readings
    : 0;
}

function describeThrottling({ throttled, readings }: GpuStageStats, topClockMhz: number): string {
  const { reasons, clock, heat } = throttled;
  const causes = [...reasons].map((reason) => REASONS[reason]).join(' and ');
  const slowed =
    clock.mean === null ? '' : `, to ${formatInteger(clock.mean)} MHz from a top of ${formatInteger(topClockMhz)}`;
  const hot = heat.peak === null || !reasons.has('thermal') ? '' : `, at up to ${heat.peak} °C`;
  return `${causes} slowed it in ${formatInteger(throttled.readings)} of ${pluralize(readings, 'reading')}${slowed}${hot}.`;
}

function describeSharing({ shared, readings }: GpuStageStats): string {
  const names = [...shared.strangers.values()]
    .sort((a, b) => (b.memory_used_mb ?? 0) - (a.memory_used_mb ?? 0))
    .map(({ user, command, pid, memory_used_mb: usedMb }) => {
      const held = usedMb === null ? '' : `, ${formatMemory(usedMb)}`;
      return `${oneLine(`${user}'s ${command ?? 'process'}`, 80)} (PID ${pid}${held})`;
    });
  const named = names.slice(0, STRANGERS_NAMED).join(', ') + (names.length > STRANGERS_NAMED ? ' and others' : '');
  return `${formatInteger(shared.readings)} of ${pluralize(readings, 'reading')} showed ${named}.`;
}
