import type { Warning } from '../protocol/report.js';
import { isIntegrated } from '../telemetry/gpu/device-use.js';
import { UsageError } from '../util/errors.js';
import { chooseGpus } from '../workers/gpu-choice.js';
import type { PlanNode } from './node-gpus.js';
import type { Settings } from './options.js';

/** One of the queue's nodes, or else this machine, which has no name. */
type Machine = Omit<PlanNode, 'name'> & { name?: string };

/** The default queue is the one session whose command is empty, since each of its jobs brings its own. */
export function isDefaultQueue({ command }: { command?: string[] | null }): boolean {
  return command?.length === 0;
}

/** The default queue waits for GPUs if it may use any, and else runs one job at a time on each machine. */
export function planDefaultQueue(given: Settings, machines: Machine[]): { settings: Settings; warnings: Warning[] } {
  if (machines.some(hasUsableGpu)) return { settings: { ...given, wait: true }, warnings: [] };
  const withGpus = machines.find(mayHaveGpus);
  return { settings: { ...given, wait: false }, warnings: withGpus ? [unusedGpusWarning(withGpus)] : [] };
}

function hasUsableGpu({ inventory, env, lacksGrant }: Machine): boolean {
  if (lacksGrant) return false;
  try {
    chooseGpus('free', inventory, { share: false, wait: true, env });
    return true;
  } catch (error) {
    if (error instanceof UsageError) return false;
    throw error;
  }
}

function mayHaveGpus({ inventory }: Machine): boolean {
  if (inventory.kind === 'unavailable') return !inventory.absent;
  return inventory.devices.some((device) => !isIntegrated(inventory.kind, device));
}

function unusedGpusWarning(machine: Machine): Warning {
  const each = machine.name === undefined ? '' : ' on each node';
  const message = `The queue gives its jobs no GPUs, because ${whyNoGpus(machine)}. Until it has ended, its jobs run one at a time${each}, whether or not a GPU is free. To use GPUs, fix that, and add the jobs again once the queue has ended.`;
  return { code: 'queue_without_gpus', message };
}

function whyNoGpus({ name, inventory, lacksGrant }: Machine): string {
  if (lacksGrant) return 'the allocation did not ask Slurm for any, as --gpus-per-node does';
  if (inventory.kind === 'unavailable')
    return name === undefined ? inventory.reason : `on ${name}, ${inventory.reason}`;
  return `the environment ${name === undefined ? 'of its first add' : `on ${name}`} allowed none that can be used`;
}
