import { type GpuStatus, type ProcessRole, type SamplerHealth, unreadableGpus } from '../../engine/protocol/gpus.js';
import { oneLine } from '../../engine/util/text.js';
import { dim, type Line, styled } from '../widgets/line.js';
import { idList } from './numbers.js';

export const ROLE_NAMES: Record<ProcessRole, string> = { desktop: 'desktop', mps_server: 'MPS server' };

export function whyNoGpus(sampler: SamplerHealth): string {
  if (sampler.state === 'loading') return 'Reading the GPUs…';
  if (sampler.state === 'ok') return 'No GPU was found.';
  return `${sampler.state === 'stale' ? 'Readings are stale' : 'No GPU readings'}: ${oneLine(sampler.reason)}`;
}

/** "GPU 1 cannot be read". Empty if all can. */
export function lostWords(sampler: SamplerHealth): string {
  const ids = unreadableGpus(sampler);
  return ids.length === 0 ? '' : `GPU ${idList(ids)} cannot be read`;
}

/** For the border above some GPUs: how far to trust their readings, and which are throttled. */
export function gpuNotes(gpus: GpuStatus[], sampler: SamplerHealth): Line[] {
  const throttled = new Map<string, number[]>();
  for (const { gpu_id, throttle_reasons } of gpus) {
    const reasons = throttle_reasons?.toSorted().join(',');
    if (reasons) throttled.set(reasons, [...(throttled.get(reasons) ?? []), gpu_id]);
  }
  const lost = lostWords(sampler);
  return [
    ...('reason' in sampler ? [[styled('warning', `${sampler.state}: ${oneLine(sampler.reason, 44)}`)]] : []),
    ...(lost ? [[styled('bad', lost)]] : []),
    ...(gpus.some((gpu) => gpu.simulated) ? [[styled('accent', 'simulated')]] : []),
    ...[...throttled].map(([reasons, ids]) => [styled('warning', `${idList(ids)} throttled: ${reasons}`)]),
    ...(gpus.some((gpu) => gpu.unified_memory) ? [[dim("memory is the host's")]] : []),
  ];
}

/** The known users of processes that are no worker's and have no role, such as "ana on 0,2; bo on 3". Empty if there are none. */
export function otherUsers(gpus: GpuStatus[]): string {
  const gpusByUser = new Map<string, Set<number>>();
  for (const { gpu_id, processes } of gpus) {
    for (const { user, worker, role } of processes ?? [])
      if (worker === null && user !== null && role === undefined)
        gpusByUser.set(user, (gpusByUser.get(user) ?? new Set<number>()).add(gpu_id));
  }
  return [...gpusByUser].map(([user, ids]) => `${oneLine(user, 16)} on ${idList([...ids])}`).join('; ');
}
