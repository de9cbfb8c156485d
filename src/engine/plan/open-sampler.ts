import { ResourceSampler, type SamplerOptions } from '../telemetry/sampler/sampler.js';
import type { Launch } from './launch.js';
import type { Settings } from './options.js';
import { planTelemetry } from './plan.js';

export function openSessionSampler(
  { settings, simulated }: Launch,
  runtimeDir: string,
  listeners: Pick<SamplerOptions, 'workerOf' | 'onReading'>,
): ResourceSampler {
  return new ResourceSampler({
    ...sessionSampling(settings),
    simulated: simulated ? { folder: runtimeDir, gpus: simulatedGpuCount(settings) } : undefined,
    ...listeners,
  });
}

export function sessionSampling(settings: Settings): Pick<SamplerOptions, 'subsamples' | 'subsampleIntervalMs'> {
  const telemetry = planTelemetry(settings);
  return { subsamples: telemetry.gpu_subsamples, subsampleIntervalMs: telemetry.gpu_subsample_interval_ms };
}

/** The demo has as many GPUs as its flags call for. */
function simulatedGpuCount({ gpus, workers = 2, 'gpus-per-worker': each = 1 }: Settings): number {
  return Math.min(Array.isArray(gpus) ? Math.max(...gpus) + 1 : workers * each, 64);
}
