import { describeExit, quoteLastLines } from '../processes/describe-exit.js';
import type { TreeHandle } from '../processes/guardian.js';
import type { TreeExit } from '../processes/messages.js';
import { Stopwatch } from '../util/clock.js';
import { formatDuration } from '../util/format.js';
import { oneLine, shellWords } from '../util/text.js';
import { ProcessError, type ProcessErrorKind, type ProcessOutput } from './process-error.js';

/** Node fires a longer timer at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/** One run of the cancellation manager: its tree, its active time, and why we ended it. */
export class ManagedRun {
  private readonly active = new Stopwatch();
  private timer: NodeJS.Timeout | undefined;
  private reason: 'timeout' | 'cancelled' | null = null;

  constructor(
    readonly tree: TreeHandle,
    private readonly argv: readonly string[],
    private readonly timeoutMs: number,
  ) {}

  /** Starts or stops the clock on which the timeout runs. */
  setActive(active: boolean): void {
    clearTimeout(this.timer);
    this.active.set(active);
    if (!active) return;
    const leftMs = this.timeoutMs - this.active.read();
    if (leftMs <= 0) this.end('timeout');
    else this.timer = setTimeout(() => this.setActive(true), Math.min(leftMs, MAX_TIMER_MS)).unref();
  }

  end(reason: 'timeout' | 'cancelled'): void {
    this.reason ??= reason;
    this.tree.kill();
  }

  async result(): Promise<ProcessOutput> {
    const ending = await this.tree.ended;
    this.setActive(false);
    const { exit, stdout, stderr } = ending;
    const failure = this.failure(ending);
    if (failure === null) return { stdout, stderr };
    const [kind, phrase] = failure;
    throw new ProcessError(kind, `${oneLine(shellWords(this.argv))} ${phrase}.${quoteLastLines(ending)}`, {
      exitCode: exit.kind === 'code' ? exit.code : null,
      signal: exit.kind === 'signal' ? exit.signal : null,
      stdout,
      stderr,
    });
  }

  private failure(ending: TreeExit): [ProcessErrorKind, string] | null {
    const { exit, signalled } = ending;
    if (exit.kind === 'unstarted') return ['not-started', `could not be started: ${exit.cause}`];
    // A process that had ended before our signal keeps its own result.
    if (signalled && this.reason === 'timeout') return ['timeout', `timed out after ${formatDuration(this.timeoutMs)}`];
    if (signalled) return ['cancelled', 'was cancelled'];
    if (exit.kind === 'code' && exit.code === 0) return null;
    return [exit.kind === 'code' ? 'exit' : 'signal', `failed: ${describeExit(ending)}`];
  }
}
