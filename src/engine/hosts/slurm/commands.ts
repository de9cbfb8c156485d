import { execa } from 'execa';
import { BenchtopError } from '../../util/errors.js';
import { oneLine } from '../../util/text.js';
import { envWhere, GPU_VARIABLES } from '../node-env.js';

const ANSWER_LIMIT_MS = 10_000;
/** In any other state, none of the job's processes is left. */
const WITH_PROCESSES = ['RUNNING', 'COMPLETING', 'SUSPENDED', 'STOPPED', 'SIGNALING', 'RESIZING', 'CONFIGURING'];

export interface SlurmJob {
  /** This is `GONE` once Slurm has forgotten the job. */
  state: string;
  reason: string;
  restarts: number;
  /** A list such as `n[1-3]`. */
  nodes: string;
  /** When its time limit is reached, in milliseconds since 1970. */
  endsAtMs: number | null;
  /** If its GPUs were asked for as a total, these are the GPUs on each list of nodes. */
  gpuCounts: { nodes: string; count: number }[];
}

/** Variables of the step that this process runs in would change what srun does, and can break an agent's channel. */
export function slurmEnv(): Record<string, string> {
  return envWhere((name) => !/^(SLURMD?|SRUN)_(?!CONF)/.test(name) && !GPU_VARIABLES.includes(name));
}

/** Runs a command as a step on one node of a job, beside whatever else runs there. */
export function srunCommand(job: string, node: string, flags: string[], command: string[]): string[] {
  const place = [`--jobid=${job}`, `--nodelist=${node}`, '--nodes=1', '--ntasks=1', '--overlap', '--mem=0'];
  return ['srun', ...place, '--job-name=benchtop', '--export=ALL', '--mpi=none', '--quiet', ...flags, ...command];
}

export async function readJob(id: string): Promise<SlurmJob> {
  const text = await ask('scontrol', '--details', '--oneliner', 'show', 'job', id).catch((error: unknown) => {
    if (String(error).includes('Invalid job id')) return '';
    throw error;
  });
  // For the id of an array, Slurm lists each of its tasks.
  return parseJob(text.split('\n').find((line) => line.startsWith(`JobId=${id} `)) ?? '');
}

export function parseJob(record: string): SlurmJob {
  const field = (name: string): string | undefined => new RegExp(`\\s${name}=(\\S*)`).exec(record)?.[1];
  const details = field('TresPerJob')?.includes('gpu')
    ? record.matchAll(/\sNodes=(\S+) CPU_IDs=\S* Mem=\S* GRES=(\S*)/g)
    : [];
  return {
    state: field('JobState') ?? 'GONE',
    reason: field('Reason') ?? 'None',
    restarts: Number(field('Restarts') ?? 0),
    nodes: field('NodeList') ?? '',
    endsAtMs: field('TimeLimit') === 'UNLIMITED' ? null : 1000 * Number(field('EndTime')) || null,
    gpuCounts: Array.from(details, ([, nodes = '', gres = '']) => ({
      nodes,
      count: [...gres.matchAll(/gpu(?::[^:(,]+)?:(\d+)\(/g)].reduce((sum, [, count]) => sum + Number(count), 0),
    })),
  };
}

export function mayHaveProcesses({ state }: SlurmJob): boolean {
  return WITH_PROCESSES.includes(state);
}

/** Lists those of the nodes whose GPUs Slurm hands out. On any other node, a job may use what it finds. */
export async function nodesWithManagedGpus(list: string): Promise<string[]> {
  const lines = (await ask('sinfo', '--all', '--noheader', '--Node', `--nodes=${list}`, '--format=%N %G')).split('\n');
  return lines.flatMap((line) => /^(\S+) .*\bgpu\b/.exec(line)?.[1] ?? []);
}

export async function expandNodes(list: string): Promise<string[]> {
  return (await ask('scontrol', 'show', 'hostnames', list)).split('\n').filter(Boolean);
}

/** Before 24.05, srun leaves Nagle's algorithm on, which holds a second small write back for 40 ms. */
export async function srunDelaysSmallWrites(): Promise<boolean> {
  return Number(/\d+\.\d+/.exec(await ask('srun', '--version'))?.[0]) < 24.05;
}

async function ask(program: string, ...args: string[]): Promise<string> {
  const env = { ...slurmEnv(), SLURM_TIME_FORMAT: '%s' };
  const options = {
    env,
    extendEnv: false,
    timeout: ANSWER_LIMIT_MS,
    reject: false,
    cleanup: false,
    stdin: 'ignore',
  } as const;
  const { failed, code, stdout, stderr } = await execa(program, args, options);
  if (code === 'ENOENT')
    throw new BenchtopError(
      `Slurm's ${program} was not found on PATH.\nRun this on a login node, or without Slurm, use --hosts.`,
    );
  if (failed)
    throw new BenchtopError(
      `Slurm's ${program} failed: ${oneLine(stderr || stdout || 'it did not answer')}\nCheck that squeue works here.`,
    );
  return stdout;
}
