import type { Guardian } from '../../processes/guardian.js';
import { BenchtopError, UsageError } from '../../util/errors.js';
import { formatDuration } from '../../util/format.js';
import { type AgentLauncher, agentCommand } from '../remote/agent-command.js';
import {
  expandNodes,
  nodesWithManagedGpus,
  readJob,
  type SlurmJob,
  slurmEnv,
  srunCommand,
  srunDelaysSmallWrites,
} from './commands.js';

/** Besides the workers' grace, a session gets this long to end and to write its report. */
const REPORT_MARGIN_MS = 60_000;
/** A short allocation is not given up before it has done most of its work. */
const MAX_MARGIN_SHARE = 0.25;
/** An administrator can change the limit, so it is read again. */
const POLL_MS = 60_000;

/** The Slurm job whose nodes a session uses. */
export class Allocation {
  private timer: NodeJS.Timeout | undefined;
  private ending: Promise<string | null> | null = null;
  private released = false;

  /** If the session asked for the job, `guardian` runs the salloc that holds it. */
  private constructor(
    readonly id: string,
    private job: SlurmJob,
    private readonly graceMs: number,
    readonly guardian: Guardian | null,
  ) {}

  static async open(id: string | undefined, graceMs: number, guardian: Guardian | null = null): Promise<Allocation> {
    if (id === undefined)
      throw new UsageError(
        "The session is set to use the current Slurm allocation (--slurm), and there is none.\nRun this inside salloc or sbatch, or give salloc's arguments to let benchtop ask for one, as in --salloc='-N 2'\nTo use only this machine, give --slurm=false.",
      );
    const job = await readJob(id);
    if (job.state !== 'RUNNING')
      throw new BenchtopError(
        `Slurm job ${id} is not running (${job.state}).\nGet a new allocation, and run this inside it.`,
      );
    return new Allocation(id, job, graceMs, guardian);
  }

  /** Says whether this process is one of the job's own, which get SIGTERM when Slurm ends the job. */
  get holdsThisProcess(): boolean {
    return process.env.SLURM_JOB_ID === this.id && process.env.SLURMD_NODENAME !== undefined;
  }

  /** If Slurm cannot say, no node counts as managed. */
  managedNodes(): Promise<string[]> {
    return nodesWithManagedGpus(this.job.nodes).catch(() => []);
  }

  async launchers(): Promise<AgentLauncher[]> {
    const { id, job } = this;
    const [nodes, delaysSmallWrites] = await Promise.all([expandNodes(job.nodes), srunDelaysSmallWrites()]);
    // A step on one node would inherit the job's total, which that node does not have.
    const gpuFlags = new Map<string, string[]>();
    for (const { nodes: list, count } of job.gpuCounts)
      for (const node of await expandNodes(list)) gpuFlags.set(node, [count > 0 ? `--gpus=${count}` : '--gres=none']);
    const { SLURMD_NODENAME: ownNode, SLURM_STEP_ID: ownStep } = process.env;
    return nodes.map((host) => {
      const common = {
        host,
        forwardedEnv: {},
        isSlurm: true,
        advice: `Check that this works: srun --jobid=${id} -N1 -w ${host} --overlap true`,
      };
      // A batch script already has all that the job has on its node.
      if (this.holdsThisProcess && ownNode === host && ownStep === undefined)
        return { ...common, argv: agentCommand(), env: process.env, delaysSmallWrites: false };
      const argv = srunCommand(id, host, ['--cpu-bind=none', ...(gpuFlags.get(host) ?? [])], agentCommand());
      return { ...common, argv, env: slurmEnv(), delaysSmallWrites };
    });
  }

  /** Calls `onNearLimit` once, in time for the session to end before Slurm ends the job. */
  watch(onNearLimit: (cause: string) => void): void {
    const leftMs = (): number => (this.job.endsAtMs ?? Number.POSITIVE_INFINITY) - Date.now();
    const marginMs = Math.min(this.graceMs + REPORT_MARGIN_MS, MAX_MARGIN_SHARE * leftMs());
    const checkLater = (): void => {
      if (!this.released) this.timer = setTimeout(check, Math.min(leftMs() - marginMs, POLL_MS)).unref();
    };
    const check = async (): Promise<void> => {
      this.job = await readJob(this.id).catch(() => this.job);
      const left = formatDuration(1000 * Math.max(1, Math.round(leftMs() / 1000)));
      if (leftMs() > marginMs + 100) checkLater();
      else if (this.job.state === 'RUNNING') onNearLimit(`Slurm job ${this.id} reaches its time limit in ${left}.`);
    };
    checkLater();
  }

  /** Says why the job has ended, or resolves with `null` if it still runs. Nodes that go together share one question. */
  whyEnded(): Promise<string | null> {
    this.ending ??= readJob(this.id)
      .then(({ state, restarts }) =>
        state === 'RUNNING' && restarts === this.job.restarts ? null : `Slurm has ended job ${this.id} (${state}).`,
      )
      .catch(() => null)
      .finally(() => {
        this.ending = null;
      });
    return this.ending;
  }

  /** An allocation that the user made stays theirs. */
  async release(): Promise<void> {
    this.released = true;
    clearTimeout(this.timer);
    await this.guardian?.close();
  }
}
