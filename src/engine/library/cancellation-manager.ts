import { resolve } from 'node:path';
import { CancellationManager as ProcessTrees } from '../processes/cancellation-manager.js';
import { describeExit, quoteLastLines } from '../processes/describe-exit.js';
import { Guardian } from '../processes/guardian.js';
import type { SpawnSpec, TreeExit } from '../processes/messages.js';
import { BenchtopError, UsageError } from '../util/errors.js';
import { formatDuration } from '../util/format.js';
import { oneLine, shellWords } from '../util/text.js';
import { ProcessError, type ProcessErrorKind, type ProcessOutput } from './process-error.js';
import { warnOfUnknownOptions } from './unknown-options.js';

const KEPT_BYTES = 16 * 1024 * 1024;
const RUN_OPTIONS = ['cwd', 'env', 'timeoutMs', 'signal'] satisfies (keyof RunOptions)[];

export interface RunOptions {
  /** The working folder. By default, the program's at the time of the call. */
  cwd?: string;
  /** These are added to the program's environment as it is at the time of the call. `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** Ends the run after this much active time: pauses do not count. By default there is no limit. */
  timeoutMs?: number;
  /** Cancels this run alone. */
  signal?: AbortSignal;
}

/**
 * Runs processes that can be paused, resumed and cancelled together, each with all its descendants. A run is ended with
 * SIGTERM to its first process, then to the children of each process that has exited, and after 2 s with SIGKILL to all.
 * No process outlives the program, even if the program gets SIGKILL.
 *
 * ```ts
 * const manager = new CancellationManager();
 * const { stdout } = await manager.run(['python', 'eval.py'], { timeoutMs: 60_000 });
 * await manager.close();
 * ```
 */
export class CancellationManager {
  private guardian: Guardian | null = null;
  private readonly trees = new ProcessTrees(() => this.guardian ?? this.startGuardian());
  private enabled = true;
  private closed = false;

  constructor(...ignored: never[]) {
    warnOfUnknownOptions('new CancellationManager', ignored[0], []);
  }

  /**
   * Runs a command, without a shell and with no input. It settles once the process, and whatever that left running, is
   * gone. During a pause the process is started and paused at once.
   *
   * @returns The last 16 MiB of each stream, if the exit code is 0.
   * @throws {@link ProcessError} in every other case.
   */
  async run(argv: readonly string[], options: RunOptions = {}): Promise<ProcessOutput> {
    if (!Array.isArray(argv))
      throw new UsageError("run() takes a list of words, such as ['python', 'eval.py']. It uses no shell.");
    warnOfUnknownOptions('CancellationManager.run', options, RUN_OPTIONS);
    const { timeoutMs, signal } = options;
    if (this.closed || !this.enabled || signal?.aborted)
      throw new ProcessError('cancelled', `${oneLine(shellWords(argv))} was cancelled before it started.`);
    const tree = this.trees.spawn(specOf(argv, options), { timeoutMs });
    const cancel = (): void => tree.kill();
    signal?.addEventListener('abort', cancel);
    this.guardian?.keepAlive(true);
    const ending = await tree.ended;
    signal?.removeEventListener('abort', cancel);
    if (this.trees.size === 0 && !this.closed) this.guardian?.keepAlive(false);
    const { exit, stdout, stderr } = ending;
    const failure = failureOf(ending, tree.timedOut ? timeoutMs : undefined);
    if (failure === null) return { stdout, stderr };
    const [kind, phrase] = failure;
    throw new ProcessError(kind, `${oneLine(shellWords(argv))} ${phrase}.${quoteLastLines(ending)}`, {
      exitCode: exit.kind === 'code' ? exit.code : null,
      signal: exit.kind === 'signal' ? exit.signal : null,
      stdout,
      stderr,
    });
  }

  /**
   * Stops every process with SIGSTOP, and resolves once all are stopped. They keep their GPU memory.
   *
   * @throws {@link BenchtopError} if some belong to another user, as after `sudo`. The rest stay paused.
   */
  async pause(): Promise<void> {
    const refused = await this.trees.pause();
    if (refused.length > 0) throw new BenchtopError(`These processes could not be paused: ${refused.join(', ')}.`);
  }

  /** Undoes `pause`, and resolves once every process runs again. */
  resume(): Promise<void> {
    return this.trees.resume();
  }

  /**
   * Cancels every run, paused or not, and resolves once all their processes are gone. Until `enable`, new runs are
   * cancelled without starting.
   *
   * @throws {@link BenchtopError} if no signal could end some process.
   */
  async killAll(): Promise<void> {
    this.enabled = false;
    const survivors = await this.trees.killAll();
    if (survivors.length > 0) throw new BenchtopError(`These processes could not be ended: ${survivors.join(', ')}.`);
  }

  /** Lets runs start again after `killAll`. A pause stays in force. */
  enable(): void {
    this.enabled = true;
  }

  /** Calls `killAll`, and cancels all later runs too. A program that does not call it still exits once nothing runs. */
  async close(): Promise<void> {
    this.closed = true;
    this.guardian?.hurry();
    await this.killAll().finally(() => this.guardian?.close());
  }

  private startGuardian(): Guardian {
    const guardian = new Guardian();
    this.guardian = guardian;
    // If it is killed, its runs fail and the next run starts another.
    void guardian.gone.then(({ trace }) => {
      if (trace !== '') console.error(trace);
      this.guardian = null;
    });
    return guardian;
  }
}

function specOf(argv: readonly string[], { cwd = '.', env }: RunOptions): SpawnSpec {
  const variables = Object.entries({ ...process.env, ...env }).filter(
    (entry): entry is [string, string] => entry[1] !== undefined,
  );
  return {
    argv: [...argv],
    cwd: resolve(cwd),
    env: Object.fromEntries(variables),
    extendEnv: false,
    log: null,
    keepBytes: { stdout: KEPT_BYTES, stderr: KEPT_BYTES },
  };
}

function failureOf(ending: TreeExit, timedOutAfterMs: number | undefined): [ProcessErrorKind, string] | null {
  const { exit, signalled } = ending;
  if (exit.kind === 'unstarted') return ['not-started', `could not be started: ${exit.cause}`];
  // A process that had ended before our signal keeps its own result.
  if (signalled && timedOutAfterMs !== undefined)
    return ['timeout', `timed out after ${formatDuration(timedOutAfterMs)}`];
  if (signalled) return ['cancelled', 'was cancelled'];
  if (exit.kind === 'code' && exit.code === 0) return null;
  return [exit.kind === 'code' ? 'exit' : 'signal', `failed: ${describeExit(ending)}`];
}
