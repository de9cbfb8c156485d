import { join } from 'node:path';
import { Duplex, type Readable, type Writable } from 'node:stream';
import { execa } from 'execa';
import { agentCommand } from '../hosts/remote/agent-command.js';
import { mayHaveProcesses, readJob, slurmEnv, srunCommand } from '../hosts/slurm/commands.js';
import { CONTROL_SOCKET, type SlurmPlace } from '../protocol/session-folder.js';

/** Asks Slurm about the job that an engine ran in. A job that was requeued has kept its id and lost its processes. */
export async function jobStateOf({
  job: id,
  restarts,
}: SlurmPlace): Promise<'live' | 'over' | 'forgotten' | 'unknown'> {
  const job = await readJob(id).catch(() => null);
  if (job === null) return 'unknown';
  if (job.state === 'GONE') return 'forgotten';
  return mayHaveProcesses(job) && job.restarts === restarts ? 'live' : 'over';
}

/** Connects to the control socket of an engine inside a Slurm job, through a step of that job. */
export function connectThroughSrun({ job, node }: SlurmPlace, runtimeDir: string): Duplex {
  const [program = '', ...args] = srunCommand(
    job,
    node,
    ['--gres=none'],
    agentCommand(join(runtimeDir, CONTROL_SOCKET)),
  );
  // It is detached, because Ctrl-C must still be able to reach the session through it. It ends when its input does.
  const relay = execa(program, args, {
    env: slurmEnv(),
    extendEnv: false,
    stderr: 'ignore',
    detached: true,
    cleanup: false,
    buffer: false,
    reject: false,
  });
  const stream = Duplex.from({ readable: relay.stdout as Readable, writable: relay.stdin as Writable });
  relay.unref();
  void relay.then(() => stream.destroy());
  return stream;
}
