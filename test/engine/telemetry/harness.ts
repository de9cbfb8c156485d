import { readFileSync } from 'node:fs';
import { onTestFinished, vi } from 'vitest';
import type { ResourceReading } from '../../../src/engine/protocol/gpus.js';
import { ResourceSampler, type SamplerOptions } from '../../../src/engine/telemetry/sampler/sampler.js';
import type { NvmlStandIn, StandInScript } from '../../support/nvml.js';

/** Above the kernel's highest. */
export const NO_SUCH_PID = 5_000_000;

export interface Sampling {
  sampler: ResourceSampler;
  readings: ResourceReading[];
}

/** A quick sampler of the stand-in, closed when the test ends. */
export function sample(nvml: NvmlStandIn, script: StandInScript, options: Partial<SamplerOptions> = {}): Sampling {
  nvml.script(script);
  nvml.forgetEvents();
  for (const [name, value] of Object.entries(nvml.env)) vi.stubEnv(name, value);
  const readings: ResourceReading[] = [];
  const sampler = new ResourceSampler({
    subsamples: 4,
    subsampleIntervalMs: 10,
    onReading: (reading) => readings.push(reading),
    ...options,
    timeouts: { inventoryMs: 20_000, firstBackoffMs: 10, firstRetryMs: 10, ...options.timeouts },
  });
  onTestFinished(async () => {
    await sampler.close();
    vi.unstubAllEnvs();
  });
  return { sampler, readings };
}

/** A zombie has ended, though nobody may ever reap it in a container. */
export function isRunning(pid: number): boolean {
  try {
    return !/\) [ZX] /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}
