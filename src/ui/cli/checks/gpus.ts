import { type GpuStatus, isUnreadable } from '../../../engine/protocol/gpus.js';
import { isIntegrated } from '../../../engine/telemetry/gpu/device-use.js';
import type { GpuInventory } from '../../../engine/telemetry/gpu/source.js';
import { ResourceSampler } from '../../../engine/telemetry/sampler/sampler.js';
import { pluralize } from '../../../engine/util/format.js';
import { inContainer } from '../../../engine/util/system-files.js';
import { oneLine } from '../../../engine/util/text.js';
import { inheritedVisibleGpus } from '../../../engine/workers/visible-devices.js';
import { idList } from '../../text/numbers.js';
import type { Finding } from './finding.js';

const READINGS: Record<string, keyof GpuStatus> = {
  utilization: 'util_percent',
  memory: 'memory_used_mb',
  power: 'power_w',
  energy: 'energy_j',
  temperature: 'temperature_c',
  clocks: 'sm_clock_mhz',
  throttling: 'throttle_reasons',
  processes: 'processes',
};

/** Reads the GPUs as a session would. Sessions run without them, so nothing here is a failure. */
export async function checkGpus(): Promise<Finding[]> {
  const sampler = new ResourceSampler({ subsamples: 1, subsampleIntervalMs: 200 });
  const inventory = await sampler.inventory();
  const gpus = sampler.gpus();
  await sampler.close();
  return judgeGpus(inventory, gpus, { env: process.env, contained: inContainer() });
}

/** Judges one reading of a machine that has these variables, and may be a container. */
export function judgeGpus(
  inventory: GpuInventory,
  gpus: GpuStatus[],
  { env, contained }: { env: NodeJS.ProcessEnv; contained: boolean },
): Finding[] {
  if (inventory.kind === 'unavailable') {
    const advice = 'Sessions run without GPU readings. If this machine has a GPU, see what nvidia-smi says.';
    return [{ subject: 'GPUs', verdict: 'warn', seen: inventory.reason, advice }, checkVisible(inventory, env, [], [])];
  }
  const readable = gpus.filter((gpu) => !isUnreadable(gpu));
  const lost = gpus.filter(isUnreadable).map(({ gpu_id }) => gpu_id);
  const integrated = inventory.devices.filter((gpu) => isIntegrated(inventory.kind, gpu)).map(({ id }) => id);
  const names = [...new Set(gpus.flatMap(({ name }) => name ?? []))].join(', ') || 'unnamed';
  const driver = 'driver' in inventory && inventory.driver ? `; driver ${inventory.driver}` : '';
  const seen = `${pluralize(gpus.length, 'GPU')}: ${names}${driver}`;
  const advice = `GPU ${idList(lost)} cannot be read, so --gpus free and all leave it out. See what nvidia-smi says.`;
  return [
    lost.length === 0 ? { subject: 'GPUs', verdict: 'ok', seen } : { subject: 'GPUs', verdict: 'warn', seen, advice },
    ...(readable.length > 0 ? [checkReadings(readable), checkAttribution(readable, contained)] : []),
    ...checkMemory(gpus, integrated),
    checkVisible(inventory, env, lost, integrated),
  ];
}

/** Reports GPUs with unified or integrated memory. */
function checkMemory(gpus: GpuStatus[], integrated: number[]): Finding[] {
  const unified = gpus.filter((gpu) => gpu.unified_memory).map(({ gpu_id }) => gpu_id);
  return [
    unified.length > 0 && `GPU ${idList(unified)} shares the host's memory, so its memory figures are the host's`,
    integrated.length > 0 && `GPU ${idList(integrated)} is integrated and small, so --gpus free and all leave it out`,
  ].flatMap((seen) => (seen ? [{ subject: 'GPU memory', verdict: 'note', seen }] : []));
}

function checkReadings(gpus: GpuStatus[]): Finding {
  // Readings that are missing on the same GPUs are listed together.
  const byLacking = new Map<string, string[]>();
  for (const [name, key] of Object.entries(READINGS)) {
    const ids = idList(gpus.filter((gpu) => gpu[key] === null).map(({ gpu_id }) => gpu_id));
    byLacking.set(ids, [...(byLacking.get(ids) ?? []), name]);
  }
  const seen = byLacking.get('')?.join(', ') ?? 'each is missing on some GPU';
  const missing = [...byLacking].flatMap(([ids, names]) => (ids ? `${names.join(', ')} (GPU ${ids})` : []));
  if (missing.length === 0) return { subject: 'readings', verdict: 'ok', seen };
  const advice = `The driver gives no ${missing.join(' and no ')}. These show as unknown.`;
  return { subject: 'readings', verdict: 'warn', seen, advice };
}

function checkAttribution(gpus: GpuStatus[], contained: boolean): Finding {
  const subject = 'attribution';
  if (gpus.every(({ processes }) => processes === null))
    return {
      subject,
      verdict: 'warn',
      seen: 'the driver lists no processes',
      advice: 'GPU memory is shown for whole GPUs only.',
    };
  const processes = gpus.flatMap((gpu) => gpu.processes ?? []);
  const hidden = processes.filter(({ user }) => user === null).length;
  const advice = contained
    ? "In a container, share the host's PIDs (docker run --pid=host) to see who uses what."
    : 'Such a process has just ended, or /proc hides it from you (hidepid).';
  if (hidden > 0)
    return {
      subject,
      verdict: 'warn',
      seen: `${hidden} of ${processes.length} GPU processes cannot be seen from here`,
      advice,
    };
  if (processes.length > 0) return { subject, verdict: 'ok', seen: 'the user of every GPU process is known' };
  const seen = 'not tried, since no process is on a GPU';
  return { subject, verdict: 'note', seen, ...(contained ? { advice } : {}) };
}

function checkVisible(inventory: GpuInventory, env: NodeJS.ProcessEnv, lost: number[], integrated: number[]): Finding {
  const subject = 'visible GPUs';
  if (inventory.kind === 'unavailable') {
    const value = env.CUDA_VISIBLE_DEVICES;
    const seen = `CUDA_VISIBLE_DEVICES is ${value === undefined ? 'not set' : `"${oneLine(value, 80)}"`}`;
    return { subject, verdict: value === undefined ? 'ok' : 'note', seen };
  }
  const visible = inheritedVisibleGpus(inventory.kind === 'amd' ? 'amd' : 'nvidia', inventory.devices, env);
  if (visible === null) return { subject, verdict: 'ok', seen: 'no variable hides any' };
  const { variable, value, devices } = visible;
  const seen = `${variable} is "${oneLine(value, 80)}"`;
  if (value.includes('MIG-'))
    return { subject, verdict: 'note', seen, advice: 'Leave out --gpus, and the workers inherit the MIG slices.' };
  const ids = devices.map(({ id }) => id).filter((id) => !lost.includes(id) && !integrated.includes(id));
  return ids.length > 0
    ? { subject, verdict: 'note', seen: `${seen}, so --gpus all means ${idList(ids)}` }
    : {
        subject,
        verdict: 'warn',
        seen: `${seen}, which allows no GPU${devices.length > 0 ? ' that a worker can use' : ''}`,
        advice: 'Unset it, or name the GPUs: --gpus 0',
      };
}
