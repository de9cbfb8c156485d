import type { Dataset, Row } from '../protocol/dataset.js';
import type { GpuId } from '../protocol/gpu-id.js';
import type { GpuNeed } from '../protocol/jobs.js';
import type { GpuPoolPlan } from '../protocol/plan.js';
import type { GpuDevice } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';
import { formatMemory, pluralize } from '../util/format.js';
import { memorySize, read, type Schema, wholeNumber } from '../util/schemas.js';
import { oneLine } from '../util/text.js';
import { POOL_FLAGS, type Settings } from './options.js';

const GPU_COUNT = wholeNumber(1);

/** Jobs take their GPUs from a pool if they are to wait for them, or if they say what they need. */
export function usesGpuPool(settings: Settings): boolean {
  return POOL_FLAGS.some((name) => settings[name]);
}

export function planGpuPool(settings: Settings, gpus: GpuId[]): GpuPoolPlan {
  return {
    max_gpus: Math.min(settings['max-gpus'] ?? gpus.length, gpus.length),
    gpus_per_job: settings['gpus-per-job'] ?? settings['gpus-per-worker'] ?? 1,
    memory_mb: settings['gpu-memory'] ?? null,
  };
}

/** Returns what a job needs: what it was added with, or else what the session's flags and its row say. */
export function gpuNeedOf(pool: GpuPoolPlan | null, { need, words }: Row): GpuNeed {
  const flagValue = (flag: string, given: number | { column: string }, schema: Schema<number>): number | null => {
    if (typeof given === 'number') return given;
    const text = words?.[given.column]?.trim() ?? '';
    const value = text === '' ? null : read(schema, text);
    if (value !== undefined) return value;
    throw new UsageError(`--${flag} takes ${schema.expected}, and its {${given.column}} is "${oneLine(text, 40)}".`);
  };
  return {
    gpus: need?.gpus ?? flagValue('gpus-per-job', pool?.gpus_per_job ?? 1, GPU_COUNT) ?? 1,
    memory_mb: need?.memory_mb ?? (pool?.memory_mb ? flagValue('gpu-memory', pool.memory_mb, memorySize) : null),
  };
}

/** Refuses a job that could not start even if every GPU were free. */
export function checkJobFits(name: string, pool: GpuPoolPlan, devices: GpuDevice[], row: Row): void {
  const refuse = (reason: string): never => {
    throw new UsageError(`${name} can never start: ${reason}`);
  };
  const need = needOrRefuse(() => gpuNeedOf(pool, row), refuse);
  const needs = `it needs ${pluralize(need.gpus, 'GPU')}`;
  if (need.gpus > devices.length)
    refuse(
      `${needs}, and the session may use ${devices.length}.\nLower --gpus-per-job, or start a session with more GPUs.`,
    );
  const mostOnHost = Math.max(
    ...[...new Set(devices.map(({ host }) => host))].map((host) => devices.filter((each) => each.host === host).length),
  );
  if (need.gpus > mostOnHost)
    refuse(
      `${needs} of one node, and the largest has ${mostOnHost}.\nLower --gpus-per-job. A job spans nodes only with --nodes-per-worker, in a session that does not wait for GPUs.`,
    );
  if (need.gpus > pool.max_gpus) refuse(`${needs}, and --max-gpus is ${pool.max_gpus}.\nChange one of them.`);
  const totalsMb = devices.map(({ memoryTotalMb }) => memoryTotalMb ?? Number.POSITIVE_INFINITY).sort((a, b) => b - a);
  const mostMb = totalsMb[need.gpus - 1] ?? 0;
  if (need.memory_mb !== null && need.memory_mb > mostMb)
    refuse(
      `${needs} with ${formatMemory(need.memory_mb)}, and the most is ${formatMemory(mostMb)}.\nLower --gpu-memory.`,
    );
}

/** Checks every row if the needs come from columns, and else only the first. */
export function checkDatasetFits(pool: GpuPoolPlan, devices: GpuDevice[], dataset: Dataset, jobs: number): void {
  const byRow =
    typeof pool.gpus_per_job === 'object' || (typeof pool.memory_mb === 'object' && pool.memory_mb !== null);
  for (let sample = 0; sample < Math.min(jobs, byRow ? dataset.size : 1); sample++)
    checkJobFits(byRow ? `Job ${sample}` : 'A job', pool, devices, dataset.rowFor(sample).row);
}

function needOrRefuse(needOf: () => GpuNeed, refuse: (reason: string) => never): GpuNeed {
  try {
    return needOf();
  } catch (error) {
    if (error instanceof UsageError) refuse(error.message);
    throw error;
  }
}
