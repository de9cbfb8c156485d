import { type GpuId, gpuIndex, gpuIndexesOn } from '../protocol/gpu-id.js';
import type { ConfigPlan, WorkersPlan } from '../protocol/plan.js';
import { fill } from '../util/placeholders.js';
import { shellWords } from '../util/text.js';

/** Returns the values that a configuration gives to the placeholders of one worker's command. */
export function configValues({ params, model }: ConfigPlan, gpus: readonly GpuId[]): Map<string, string> {
  const own = { gpus: gpus.map(gpuIndex).join(','), gpu_count: String(Math.max(gpus.length, 1)), model: model ?? '' };
  return new Map(Object.entries({ ...params, ...own }));
}

/** `{gpu_count}` counts the GPUs on one node, and this those on all of a worker's nodes. */
export function totalGpuCount({ gpus }: ConfigPlan, index: number): [name: string, value: string] {
  return ['total_gpu_count', String(gpus[index]?.length || 1)];
}

/** Returns the first worker's variables and command as a shell takes them. `{port}` and the like are left in. */
export function commandLine({ command, env }: WorkersPlan, config: ConfigPlan): string | null {
  const ofHead = gpuIndexesOn(config.hosts?.[0]?.[0], config.gpus[0] ?? []);
  const values = new Map([totalGpuCount(config, 0), ...configValues(config, ofHead)]);
  const variables = Object.entries(env).map(([name, value]) => `${name}=${shellWords([fill(value, values)])}`);
  return command && [...variables, shellWords(command.map((word) => fill(word, values)))].join(' ');
}

/** Two configurations with the same key can share their workers. A running server is probed again for each model. */
export function launchKey(workers: WorkersPlan, config: ConfigPlan): string {
  return JSON.stringify([config.gpus, commandLine(workers, config) ?? config.model]);
}
