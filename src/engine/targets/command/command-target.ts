import { join } from 'node:path';
import { describeExit, wasKilledExternally } from '../../processes/describe-exit.js';
import type { TreeHandle } from '../../processes/guardian.js';
import type { TreeExit } from '../../processes/messages.js';
import { emptyReply, type Reply, type SampleError } from '../../protocol/attempt.js';
import { CAPABILITIES } from '../../protocol/capabilities.js';
import { FILES, sampleLogName } from '../../protocol/session-folder.js';
import { fromMonotonic, nowMs } from '../../util/clock.js';
import type { Readiness } from '../../workers/endpoint.js';
import { ABORTED, type SampleAttempt, type Target, type TargetHost } from '../target.js';

const KEPT_STDOUT_BYTES = 1024 * 1024;

const SHORTAGES = ['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE'];

/** Runs one process per job. A job has ended once its whole process tree is gone. */
export class CommandTarget implements Target {
  readonly capabilities = CAPABILITIES.command;
  private readonly trees = new Map<number, TreeHandle>();

  constructor(private readonly host: TargetHost) {}

  readonly probe = async (): Promise<Readiness> => ({ state: 'ready' });

  logOf({ sample, attempt, endpoint }: SampleAttempt): string {
    return join(FILES.logs, endpoint.worker, sampleLogName(sample, attempt));
  }

  async issue(job: SampleAttempt): Promise<Reply> {
    const { sample, row } = job;
    const values = new Map([
      ...Object.entries(row.words ?? {}),
      ['sample', String(sample)],
      ['port', String(job.endpoint.port)],
    ]);
    const tree = this.host.runCommand(job, { values, log: this.logOf(job), keepBytes: KEPT_STDOUT_BYTES });
    this.trees.set(sample, tree);
    const treeExit = await tree.ended;
    this.trees.delete(sample);
    const { span, exit, stdout } = treeExit;
    return {
      ...emptyReply(span ? fromMonotonic(span.toMs) : nowMs(), errorOf(treeExit)),
      sentMs: span ? fromMonotonic(span.fromMs) : null,
      output: stdout,
      exitCode: exit.kind === 'code' ? exit.code : null,
    };
  }

  abort(sample: number): void {
    this.trees.get(sample)?.kill();
  }

  progress(): null {
    return null;
  }

  async close(): Promise<void> {
    // The workers own the processes, and end them.
  }
}

function errorOf(treeExit: TreeExit): SampleError | null {
  const { exit, signalled, cause, gpuOutOfMemory, lastError, lastLines } = treeExit;
  // A job that traps SIGTERM and exits with 0 has still not done its work.
  if (signalled || exit.kind === 'lost') return ABORTED;
  if (exit.kind === 'code' && exit.code === 0) return null;
  const evidence = (cause ?? gpuOutOfMemory)?.text ?? (lastError || lastLines.at(-1));
  const message = describeExit(treeExit) + (evidence === undefined ? '' : `: ${evidence}`);
  if (exit.kind === 'unstarted')
    return { kind: 'not_started', message, transient: SHORTAGES.includes(exit.code ?? '') };
  if (wasKilledExternally(treeExit)) return { kind: 'killed_externally', message };
  if (gpuOutOfMemory !== null) return { kind: 'cuda_oom', message };
  return { kind: exit.kind === 'code' ? `exit_${exit.code}` : 'crashed', message };
}
