import { appendFile } from 'node:fs/promises';
import { CancellationManager } from '../processes/cancellation-manager.js';
import { describeStatus, succeeded } from '../processes/describe-exit.js';
import { Guardian } from '../processes/guardian.js';
import type { Warning } from '../protocol/report.js';
import { within } from '../util/deadline.js';
import { formatDuration } from '../util/format.js';
import { oneLine } from '../util/text.js';

const MAX_RUNNING = 4;
const KEPT_BYTES = 16 * 1024;
const LOG_LIMIT_MS = 5000;

export interface HookCall {
  flag: '--on-fail' | '--on-end';
  command: string;
  /** What it is run for, such as "job 3". */
  subject: string;
  env: Record<string, string>;
}

interface RunnerParts {
  cwd: string;
  log: string;
  timeoutMs: number;
  redact(text: string): string;
  warn(warning: Warning): void;
}

/** Runs hooks a few at a time, in order. They have a guardian of their own, because they outlast the workers'. */
export class HookRunner {
  private readonly queued: HookCall[] = [];
  /** Each of these loops runs queued calls, one after another. */
  private readonly loops = new Set<Promise<void>>();
  private readonly failedFlags = new Set<string>();
  private readonly processes = new CancellationManager(() => this.guardian ?? this.startGuardian());
  private guardian: Guardian | null = null;

  constructor(private readonly parts: RunnerParts) {}

  add(call: HookCall): void {
    this.queued.push(call);
    if (this.loops.size >= MAX_RUNNING) return;
    const loop = this.runQueued(() => this.loops.delete(loop));
    this.loops.add(loop);
  }

  /** Resolves once every call that was added has run. */
  async idle(): Promise<void> {
    while (this.loops.size > 0) await Promise.all(this.loops);
  }

  /** Gives up the calls that have not started. `reason` is a clause. */
  async dropQueued(reason: string): Promise<void> {
    const dropped = this.queued.splice(0);
    const [first] = dropped;
    if (first === undefined) return;
    const message = `${first.flag} was not run for ${dropped.length} of the failures, because ${reason}.\nThey are listed in ${this.parts.log}`;
    this.parts.warn({ code: 'hook_skipped', message });
    await this.log(dropped.map((call) => heading(call, `not run, because ${reason}`)).join(''));
  }

  async close(): Promise<void> {
    await this.guardian?.close();
  }

  private async runQueued(done: () => void): Promise<void> {
    for (let call = this.queued.shift(); call !== undefined; call = this.queued.shift()) await this.run(call);
    done();
  }

  private async run(call: HookCall): Promise<void> {
    const { cwd, log, timeoutMs, redact, warn } = this.parts;
    const { flag, command, subject, env } = call;
    const keepBytes = { stdout: KEPT_BYTES, stderr: KEPT_BYTES };
    const tree = this.processes.spawn({ argv: ['sh', '-c', command], cwd, env, log: null, keepBytes }, { timeoutMs });
    const ended = await tree.ended;
    const outcome = tree.timedOut ? `ended after ${formatDuration(timeoutMs)}` : describeStatus(ended);
    const output = [ended.stdout, ended.stderr].map((text) =>
      text === '' || text.endsWith('\n') ? text : `${text}\n`,
    );
    await this.log(redact(heading(call, outcome) + output.join('')));
    if ((!tree.timedOut && succeeded(ended)) || this.failedFlags.has(flag)) return;
    this.failedFlags.add(flag);
    const evidence = ended.lastError === null ? '' : ` Its error: ${oneLine(redact(ended.lastError), 200)}`;
    warn({
      code: 'hook_failed',
      message: `The command of ${flag} failed for ${subject} (${outcome}).${evidence}\nThe output of each call is in ${log}`,
    });
  }

  /** A full or stalled disk must not keep the other hooks from running. */
  private async log(text: string): Promise<void> {
    await within(
      LOG_LIMIT_MS,
      appendFile(this.parts.log, text).catch(() => undefined),
    );
  }

  private startGuardian(): Guardian {
    const guardian = new Guardian();
    this.guardian = guardian;
    void guardian.gone.then(() => {
      this.guardian = null;
    });
    return guardian;
  }
}

function heading({ flag, subject }: HookCall, outcome: string): string {
  return `[benchtop] ${new Date().toISOString()} ${flag} for ${subject}: ${outcome}\n`;
}
