import { join } from 'node:path';
import { describeExit, wasKilledExternally } from '../../processes/describe-exit.js';
import type { TreeHandle } from '../../processes/guardian.js';
import type { TreeExit } from '../../processes/messages.js';
import { emptyReply, type Reply, type SampleError } from '../../protocol/attempt.js';
import { CAPABILITIES } from '../../protocol/capabilities.js';
import type { Readiness } from '../../protocol/endpoint.js';
import { FILES, sampleLogName } from '../../protocol/session-folder.js';
import { REDACTED } from '../../secrets/redactor.js';
import { fromMonotonic, nowMs } from '../../util/clock.js';
import { ABORTED, type SampleAttempt, type Target, type TargetHost } from '../target.js';

const KEPT_STDOUT_BYTES = 1024 * 1024;

const SECRET_LOST: SampleError = {
  kind: 'not_started',
  message: 'a secret in its command was not stored, so add the job again',
};

const SHORTAGES = ['EAGAIN', 'ENOMEM', 'EMFILE', 'ENFILE'];

/** Runs one process per job. A job has ended once its whole process tree is gone. */
export class CommandTarget implements Target {
  readonly capabilities = CAPABILITIES.command;
  private readonly trees = new Map<number, TreeHandle>();
  private readonly signalsSent = new Map<number, string>();

  constructor(private readonly host: TargetHost) {}

  readonly probe = async (): Promise<Readiness> => ({ state: 'ready' });

  logOf({ sample, attempt, endpoint }: SampleAttempt): string {
    return join(FILES.logs, endpoint.worker, sampleLogName(sample, attempt));
  }

  async issue(job: SampleAttempt): Promise<Reply> {
    const { sample, row } = job;
    if (row.command?.argv.some((word) => word.includes(REDACTED))) return emptyReply(nowMs(), SECRET_LOST);
    const values = new Map([
      ...Object.entries(row.words ?? {}),
      ['sample', String(sample)],
      ['port', String(job.endpoint.port)],
    ]);
    const tree = this.host.runCommand(job, { values, log: this.logOf(job), keepBytes: KEPT_STDOUT_BYTES });
    this.trees.set(sample, tree);
    const treeExit = await tree.ended;
    this.trees.delete(sample);
    const sent = this.signalsSent.get(sample);
    this.signalsSent.delete(sample);
    const { span, exit, stdout } = treeExit;
    return {
      ...emptyReply(span ? fromMonotonic(span.toMs) : nowMs(), errorOf(treeExit, sent)),
      sentMs: span ? fromMonotonic(span.fromMs) : null,
      output: stdout,
      exitCode: exit.kind === 'code' ? exit.code : null,
    };
  }

  abort(sample: number, graceMs?: number): void {
    this.trees.get(sample)?.kill(graceMs);
  }

  async signal(sample: number, name: NodeJS.Signals): Promise<number[]> {
    if (this.trees.has(sample)) this.signalsSent.set(sample, name);
    return (await this.trees.get(sample)?.signal(name)) ?? [];
  }

  progress(): null {
    return null;
  }

  async close(): Promise<void> {
    // The workers own the processes, and end them.
  }
}

function errorOf(treeExit: TreeExit, signalSent: string | undefined): SampleError | null {
  const { exit, signalled, cause, gpuOutOfMemory, lastError, lastLines } = treeExit;
  // A job that traps SIGTERM and exits with 0 has still not done its work.
  if (signalled || exit.kind === 'lost') return ABORTED;
  if (exit.kind === 'code' && exit.code === 0) return null;
  if (exit.kind === 'signal' && exit.signal === signalSent)
    return { kind: 'signalled', message: `${signalSent}, sent by benchtop kill --signal` };
  const evidence = (cause ?? gpuOutOfMemory)?.text ?? (lastError || lastLines.at(-1));
  const message = describeExit(treeExit) + (evidence === undefined ? '' : `: ${evidence}`);
  if (exit.kind === 'unstarted')
    return { kind: 'not_started', message, transient: SHORTAGES.includes(exit.code ?? '') };
  if (wasKilledExternally(treeExit)) return { kind: 'killed_externally', message };
  if (gpuOutOfMemory !== null) return { kind: 'cuda_oom', message };
  return { kind: exit.kind === 'code' ? `exit_${exit.code}` : 'crashed', message };
}
