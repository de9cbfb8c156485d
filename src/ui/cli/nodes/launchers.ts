import type { AgentLauncher } from '../../../engine/hosts/remote/agent-command.js';
import { sshLauncher } from '../../../engine/hosts/remote/ssh.js';
import { Allocation } from '../../../engine/hosts/slurm/allocation.js';
import { parseSettings } from '../../../engine/plan/settings.js';
import { compareGpuIds, gpuIdOn } from '../../../engine/protocol/gpu-id.js';
import { UsageError } from '../../../engine/util/errors.js';
import { type Args, refuseTogether, textOf } from '../command.js';

/** Returns the nodes that `--hosts` or `--slurm` names, in the order in which their GPUs are sorted. */
export async function launchersOf(args: Args): Promise<AgentLauncher[]> {
  const hosts = textOf(args, 'hosts');
  refuseTogether(args, 'slurm', 'hosts');
  const launchers =
    hosts === undefined ? await allocated() : (parseSettings({ hosts }, null).hosts ?? []).map(sshLauncher);
  return launchers.toSorted((a, b) => compareGpuIds(gpuIdOn(a.host, 0), gpuIdOn(b.host, 0)));
}

async function allocated(): Promise<AgentLauncher[]> {
  const id = process.env.SLURM_JOB_ID;
  if (!id)
    throw new UsageError(
      '--slurm uses the current allocation, and there is none.\nRun this inside salloc or sbatch, or set SLURM_JOB_ID to a running job of yours.',
    );
  return (await Allocation.open(id, 0)).launchers();
}
