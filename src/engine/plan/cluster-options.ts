import type { TargetKind } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { placeholdersIn } from '../util/placeholders.js';
import { conflictError, OptionError } from './option-error.js';
import { CLUSTER_FLAGS, POOL_FLAGS, type Settings } from './options.js';

/** benchtop fills these only with `--nodes-per-worker`, so elsewhere they can name columns. */
export const GROUP_PLACEHOLDERS = ['nnodes', 'node_rank', 'head_host', 'head_port'];

/** Returns the flag that puts the session on several machines, if there is one. */
export function clusterFlagOf(settings: Settings): (typeof CLUSTER_FLAGS)[number] | undefined {
  return CLUSTER_FLAGS.find((name) => settings[name]);
}

/** Refuses what cannot be done on several machines, and what needs them. */
export function checkClusterOptions(settings: Settings, kind: TargetKind, wantsIterationLog: boolean): void {
  const [flag, another] = CLUSTER_FLAGS.filter((name) => settings[name]);
  const span = settings['nodes-per-worker'] ?? 1;
  if (flag === undefined) {
    if (settings['nodes-per-worker'] === undefined) return;
    throw new OptionError(['nodes-per-worker'], '--nodes-per-worker needs nodes.\nAdd --slurm, --salloc or --hosts.');
  }
  if (another !== undefined) throw conflictError(flag, another);
  if (kind === 'custom')
    throw new OptionError(
      [flag],
      `A program's own target runs inside that program, and not on nodes.\nLeave out --${flag}.`,
    );
  if (wantsIterationLog)
    throw new OptionError(
      [flag, 'iteration-log'],
      `The iteration log takes records only from this machine.\nLeave it out, or leave out --${flag}.`,
    );
  if (span === 1) return;
  const pooling = POOL_FLAGS.find((name) => settings[name]);
  if (pooling)
    throw new OptionError(
      [pooling, 'nodes-per-worker'],
      `With --${pooling}, a job gets the GPUs of one node.\nLeave out that or --nodes-per-worker.`,
    );
  const used = placeholdersIn([...(commandOf(settings) ?? []), ...(settings.env ?? [])]);
  if (!used.some((name) => GROUP_PLACEHOLDERS.includes(name)))
    throw new OptionError(
      ['nodes-per-worker'],
      `With --nodes-per-worker ${span}, the command runs on ${span} nodes, and nothing in it tells them of each other.\n` +
        `Put ${GROUP_PLACEHOLDERS.map((name) => `{${name}}`).join(' ')} into it.`,
    );
}

/** Returns the workers' command. If they span nodes, `--multi-node-args` goes before its long flags, so that those win. */
export function commandOf({
  command,
  'nodes-per-worker': span = 1,
  'multi-node-args': extra = [],
}: Settings): string[] | null {
  if (command === undefined || span === 1) return command ?? null;
  const first = command.findIndex((word) => word.startsWith('--'));
  return command.toSpliced(first < 0 ? command.length : first, 0, ...extra);
}

/** Without `--slurm`, the workers run where the command does, which after `salloc` is the login node. */
export function unusedAllocationWarnings(settings: Settings, env: NodeJS.ProcessEnv): Warning[] {
  const { SLURM_JOB_ID: job, SLURMD_NODENAME: node, SLURM_JOB_NUM_NODES: nodes } = env;
  if (!job || !settings.command || clusterFlagOf(settings) || (node && !(Number(nodes) > 1))) return [];
  const message = `The workers run only on this machine, and not on the ${node ? 'other ' : ''}nodes of Slurm job ${job}.\nTo use those, add --slurm.`;
  return [{ code: 'idle_nodes', message }];
}
