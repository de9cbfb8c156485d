import type { Plan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { pluralize } from '../util/format.js';
import { delegatorOf } from '../workers/delegation.js';
import { scriptWarnings } from './check-command.js';
import { unusedAllocationWarnings } from './cluster-options.js';
import type { PlannedGpus } from './gpus.js';
import { hookWarnings } from './hooks.js';
import { hasRows } from './job-options.js';
import { idleNodeWarnings } from './node-workers.js';
import type { Settings } from './options.js';
import { checkConcurrencyIsReached } from './reachable-load.js';

/** Lists what a finished plan shows to be doubtful. It throws if steps of conversations cannot reach their load. */
export function planWarnings(plan: Plan, settings: Settings, gpus: PlannedGpus): Warning[] {
  return [
    ...workloadWarnings(plan, settings),
    ...unusedAllocationWarnings(settings, process.env),
    ...idleNodeWarnings(plan, gpus.nodes ?? [], gpus.warnings),
    ...checkConcurrencyIsReached(plan, settings),
    ...scriptWarnings(plan, settings),
    ...hookWarnings(settings),
  ];
}

function workloadWarnings(
  { workers, gpu_pool, target, data, length, conversations }: Plan,
  settings: Settings,
): Warning[] {
  const warnings: Warning[] = [];
  const delegator = delegatorOf(workers.launcher) ?? delegatorOf(workers.command);
  if (delegator !== null) {
    const message = `The command goes through ${delegator}, so its work is out of reach: it cannot be paused, and may outlive a kill. After the session, check that it has ended.`;
    warnings.push({ code: 'delegated_command', message });
  }
  if (conversations?.mean_turns === 1 && data.file !== null) {
    const message = `No row of ${data.file} has a second turn, so each conversation is one request. --dry-run shows which column is read.`;
    warnings.push({ code: 'single_turns', message });
  }
  if (target.kind !== 'command') return warnings;
  if (!hasRows(settings) && length.samples === 1 && workers.gpus.length > 1 && !gpu_pool) {
    const message = `With no dataset the command runs once, on one of the ${workers.gpus.length} workers. To give it all their GPUs, use --gpus-per-worker.`;
    warnings.push({ code: 'idle_workers', message });
  }
  if (hasRows(settings) && (settings.samples ?? settings['min-samples'] ?? 0) > data.rows) {
    warnings.push({
      code: 'dataset_not_cycled',
      message: `The dataset has only ${pluralize(data.rows, 'row')}, and jobs are not repeated to reach a count. To run each row several times, use --repeat.`,
    });
  }
  return warnings;
}
