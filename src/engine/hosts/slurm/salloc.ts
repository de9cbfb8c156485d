import { join } from 'node:path';
import { describeExit, quoteLastLines } from '../../processes/describe-exit.js';
import { Guardian } from '../../processes/guardian.js';
import type { TreeExit } from '../../processes/messages.js';
import { TIMED_OUT, within } from '../../util/deadline.js';
import { BenchtopError } from '../../util/errors.js';
import { readText } from '../../util/system-files.js';
import { COMMAND_NOT_FOUND } from '../remote/agent-command.js';
import { Allocation } from './allocation.js';
import { readJob, slurmEnv } from './commands.js';

const GRANTED = 'benchtop has job';
/** The allocation lasts as long as this command does. */
const HOLD = ['sh', '-c', `echo ${GRANTED} $SLURM_JOB_ID; exec sleep infinity`];
/** The guardian ends a tree with SIGTERM, which salloc ignores once it runs its command. SIGHUP makes it release the job. */
const SALLOC = ['sh', '-c', `trap 'kill -HUP $!; wait' TERM; salloc "$@" & wait $!`, 'salloc'];
/** salloc gets this long to give the allocation back. */
const RELEASE_GRACE_MS = 10_000;
const LOG_POLL_MS = 250;
/** The controller is shared by the whole cluster, so it is asked less and less often. */
const LONGEST_REASON_POLL_MS = 30_000;

interface SallocRequest {
  args: string[];
  runtimeDir: string;
  graceMs: number;
  say(text: string): void;
}

/** Asks Slurm for an allocation and waits for it. A guardian runs salloc, so the job ends even if the engine gets SIGKILL. */
export async function requestAllocation({ args, runtimeDir, graceMs, say }: SallocRequest): Promise<Allocation> {
  const guardian = new Guardian(RELEASE_GRACE_MS);
  const log = join(runtimeDir, 'salloc.log');
  // Without --no-kill, Slurm ends the whole job when one node fails.
  const argv = [...SALLOC, '--job-name=benchtop', '--no-kill', ...args, ...HOLD];
  const env = slurmEnv();
  const { ended } = guardian.spawn({ argv, cwd: '.', env, extendEnv: false, log });
  const explainWait = waitExplainer(say);
  try {
    for (;;) {
      const ending = await within(LOG_POLL_MS, ended);
      if (ending !== TIMED_OUT) throw refusal(ending);
      const output = readText(log) ?? '';
      const granted = new RegExp(`${GRANTED} (\\d+)\\n?`).exec(output)?.[1];
      if (granted !== undefined) return await Allocation.open(granted, graceMs, guardian);
      const pending = /Pending job allocation (\d+)/.exec(output)?.[1];
      if (pending !== undefined) await explainWait(pending);
    }
  } catch (error) {
    await guardian.close();
    throw error;
  }
}

/** Returns a function that says why a job is pending, whenever Slurm's reason has changed. */
function waitExplainer(say: (text: string) => void): (id: string) => Promise<void> {
  let [dueMs, gapMs, said] = [0, 1000, ''];
  return async (id) => {
    if (Date.now() < dueMs) return;
    dueMs = Date.now() + gapMs;
    gapMs = Math.min(2 * gapMs, LONGEST_REASON_POLL_MS);
    const job = await readJob(id).catch(() => null);
    if (job?.state !== 'PENDING' || job.reason === said) return;
    said = job.reason;
    say(`Slurm job ${id} is pending${said === 'None' ? '' : ` (${said})`}. Ctrl-C withdraws it.`);
  };
}

function refusal(ending: TreeExit): BenchtopError {
  if (ending.exit.kind === 'code' && ending.exit.code === COMMAND_NOT_FOUND)
    return new BenchtopError(
      `Slurm's salloc was not found on PATH.\nRun this on a login node, or without Slurm, use --hosts.`,
    );
  return new BenchtopError(
    `Slurm gave no allocation (${describeExit(ending)}).${quoteLastLines(ending)}\nCheck the arguments in --salloc.`,
  );
}
