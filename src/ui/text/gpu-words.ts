import { type GpuId, gpuIdOf } from '../../engine/protocol/gpu-id.js';
import { type GpuStatus, type ProcessRole, type SamplerHealth, unreadableGpus } from '../../engine/protocol/gpus.js';
import { oneLine } from '../../engine/util/text.js';
import { printable } from './cells.js';
import { idList } from './numbers.js';

export const ROLE_NAMES: Record<ProcessRole, string> = { desktop: 'desktop', mps_server: 'MPS server' };

const PROCESS_STATES: Record<string, string> = { R: 'running', S: 'sleeping', D: 'in I/O', T: 'paused', Z: 'ended' };

/** Returns the word for a process's state, which the kernel gives as a letter. */
export function processState(letter: string): string {
  return PROCESS_STATES[letter] ?? printable(letter);
}

export function whyNoGpus(sampler: SamplerHealth): string {
  if (sampler.state === 'loading') return 'Reading the GPUs…';
  if (sampler.state === 'ok') return 'No GPU was found.';
  return `${sampler.state === 'stale' ? 'Readings are stale' : 'No GPU readings'}: ${oneLine(sampler.reason)}`;
}

/** "GPU 1 cannot be read". Empty if all can. */
export function describeUnreadable(sampler: SamplerHealth): string {
  const ids = unreadableGpus(sampler);
  return ids.length === 0 ? '' : `GPU ${idList(ids)} cannot be read`;
}

/** The known users of processes that are no worker's and have no role, such as "ana on 0,2; bo on 3". Empty if there are none. */
export function otherUsers(gpus: GpuStatus[]): string {
  const gpusByUser = new Map<string, Set<GpuId>>();
  for (const gpu of gpus) {
    for (const { user, worker, role } of gpu.processes ?? [])
      if (worker === null && user !== null && role === undefined)
        gpusByUser.set(user, (gpusByUser.get(user) ?? new Set<GpuId>()).add(gpuIdOf(gpu)));
  }
  return [...gpusByUser].map(([user, ids]) => `${printable(user, 16)} on ${idList([...ids])}`).join('; ');
}
