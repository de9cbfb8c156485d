import type { Warning } from '../protocol/report.js';
import { isIntegrated } from '../telemetry/gpu/device-use.js';
import type { GpuInventory } from '../telemetry/gpu/source.js';
import { UsageError } from '../util/errors.js';
import { chooseGpus } from '../workers/gpu-choice.js';
import type { Settings } from './options.js';

/** The default queue is the one session whose command is empty, since each of its jobs brings its own. */
export function isDefaultQueue({ command }: { command?: string[] | null }): boolean {
  return command?.length === 0;
}

/** The default queue waits for GPUs if it may use any, and else runs one job at a time. */
export function planDefaultQueue(
  given: Settings,
  inventory: GpuInventory,
): { settings: Settings; warnings: Warning[] } {
  try {
    chooseGpus('free', inventory, { share: false, wait: true, env: process.env });
    return { settings: { ...given, wait: true }, warnings: [] };
  } catch (error) {
    if (!(error instanceof UsageError)) throw error;
    const hasNoGpus =
      inventory.kind === 'unavailable'
        ? inventory.absent
        : inventory.devices.every((device) => isIntegrated(inventory.kind, device));
    const cause =
      inventory.kind === 'unavailable'
        ? inventory.reason
        : 'the environment of its first add allowed none that can be used';
    const message = `The queue gives its jobs no GPUs, because ${cause}. Until it has ended, its jobs run one at a time, whether or not a GPU is free. To use GPUs, fix that, and add the jobs again once the queue has ended.`;
    return {
      settings: { ...given, wait: false },
      warnings: hasNoGpus ? [] : [{ code: 'queue_without_gpus', message }],
    };
  }
}
