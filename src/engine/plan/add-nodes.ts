import { UsageError } from '../util/errors.js';
import { oneLine, shellWords } from '../util/text.js';
import { clusterFlagOf } from './cluster-options.js';
import { isDefaultQueue } from './default-queue.js';
import { CLUSTER_FLAGS, type Settings } from './options.js';
import type { RuntimeSettings } from './runtime-settings.js';

/** Refuses the flags of an `add` if they ask for other nodes than a live session has. */
export function checkSameNodes(id: string, { start, machine }: RuntimeSettings, flags: Settings): void {
  const { host, nodes, slurm_job: job } = machine;
  const stored = start?.settings ?? {};
  const inJob = process.env.SLURM_JOB_ID;
  const agrees = {
    // Outside an allocation, as on the login node of a batch job, `--slurm` can mean no other than the session's.
    slurm: flags.slurm ? (inJob === undefined ? stored.slurm : inJob === job) : !stored.slurm,
    salloc: String(flags.salloc) === String(stored.salloc),
    hosts: !job && String(flags.hosts?.toSorted()) === String(nodes?.toSorted()),
  };
  const other = CLUSTER_FLAGS.find((name) => flags[name] !== undefined && !agrees[name]);
  if (other === undefined) return;
  const place = `${oneLine(nodes?.join(', ') ?? host, 100)}${job ? ` in Slurm job ${job}` : ''}`;
  throw new UsageError(
    `${id} is already running on ${place}, so --${other} cannot move it. The job was not added.\n` +
      `To run the job there, leave out --${other}. Or add it again after: benchtop wait ${id}`,
  );
}

/** Says so if an `add` that names no nodes is about to ask Slurm or ssh for those that an ended session had. */
export function reopeningNote(id: string, { start, plan }: RuntimeSettings, flags: Settings): string | null {
  const { salloc, hosts } = start?.settings ?? {};
  const flag = salloc ? `--salloc=${shellWords([shellWords(salloc)])}` : hosts && `--hosts ${hosts.join(',')}`;
  if (!flag || clusterFlagOf(flags)) return null;
  const wayBack = isDefaultQueue(plan.workers) ? ` For a queue on this machine, first run: benchtop rm ${id}` : '';
  return `Reopening ${id} as it last ran, with ${oneLine(flag)}.${wayBack}`;
}
