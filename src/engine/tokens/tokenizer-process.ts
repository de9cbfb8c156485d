import { type ChildProcess, spawn } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../util/errors.js';
import { formatDuration } from '../util/format.js';
import { entryPoint } from '../util/package-files.js';
import type { Answer, Requests } from './messages.js';

const WATCH_TICK_MS = 250;
const SILENCE_LIMIT_MS = 120_000;
const HEAP_LIMIT_MB = 2048;
const DEATH_WAIT_MS = 1000;

/** One life of the tokenizer's process. A thread would take the engine along if it ran out of memory. */
export class TokenizerChild {
  private readonly child: ChildProcess;
  private readonly exited: Promise<unknown>;
  private answer: (answer: Answer) => void = () => undefined;
  private lost: string | null = null;

  constructor(
    env: NodeJS.ProcessEnv,
    private readonly silenceLimitMs = SILENCE_LIMIT_MS,
  ) {
    // In a session of its own, so that a Ctrl-C meant for a program that uses the library does not end it.
    this.child = spawn(process.execPath, [`--max-old-space-size=${HEAP_LIMIT_MB}`, entryPoint('tokenizer')], {
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
      detached: true,
      env,
    });
    this.exited = new Promise((resolve) => this.child.on('exit', resolve).on('error', resolve));
    this.child.on('error', (error) => this.lose(`cannot start: ${messageOf(error)}`));
    this.child.on('exit', (code, signal) => this.lose(`crashed (${signal ?? `exit code ${code}`})`));
    this.child.on('message', (answer: Answer) => this.answer(answer));
  }

  /** Rejects with a clause that gives the cause. */
  async ask<Name extends keyof Requests>(
    name: Name,
    argument: Parameters<Requests[Name]>[0],
  ): Promise<Awaited<ReturnType<Requests[Name]>>> {
    if (this.lost !== null) throw new Error(this.lost);
    // Ticks are counted, so that time for which this process was frozen is not a hang.
    let silenceMs = 0;
    const watchdog = setInterval(() => {
      silenceMs += WATCH_TICK_MS;
      if (silenceMs >= this.silenceLimitMs) this.lose(`gave no answer for ${formatDuration(this.silenceLimitMs)}`);
    }, WATCH_TICK_MS);
    const answer = await new Promise<Answer>((resolve) => {
      this.answer = resolve;
      // A channel that is closed or missing is followed by an event that says why.
      if (this.child.connected) this.child.send({ name, argument }, () => undefined);
    });
    clearInterval(watchdog);
    if ('cause' in answer) throw new Error(answer.cause);
    return answer.value as Awaited<ReturnType<Requests[Name]>>;
  }

  /** A process that is stuck on a disk dies only when that call returns, and is not waited for. */
  async close(): Promise<void> {
    this.lose('was ended');
    await Promise.race([this.exited, sleep(DEATH_WAIT_MS, null, { ref: false })]);
    this.child.channel?.unref();
    this.child.unref();
  }

  private lose(what: string): void {
    this.lost ??= `the tokenizer's process ${what}`;
    if (this.child.pid !== undefined) this.child.kill('SIGKILL');
    this.answer({ cause: this.lost });
  }
}
