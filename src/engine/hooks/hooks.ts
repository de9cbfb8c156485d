import { join } from 'node:path';
import type { Attempt } from '../protocol/attempt.js';
import type { Capabilities } from '../protocol/capabilities.js';
import type { SessionEvent, SessionObserver } from '../protocol/events.js';
import type { HooksPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import type { Snapshot } from '../protocol/snapshot.js';
import { TIMED_OUT, within } from '../util/deadline.js';
import { type HookCall, HookRunner } from './hook-runner.js';
import { endVariables, jobVariables, type SessionFacts, workerVariables } from './variables.js';

const TIMEOUT_MS = 60_000;
/** The calls of `--on-fail` that are still queued when the session ends get this long to start. */
const BACKLOG_MINUTES = 10;

interface HookParts {
  folder: string;
  capabilities: Capabilities;
  facts(): SessionFacts;
  /** Whether the job waits for another attempt. */
  isQueued(sample: number): boolean;
  redact(text: string): string;
  warn(warning: Warning): void;
}

/** Decides when `--on-fail` and `--on-end` run. The session never waits for them. */
export class Hooks implements SessionObserver {
  /** These include the warnings that came too late for the report. */
  readonly warnings: Warning[] = [];
  private readonly runner: HookRunner;
  /** Failed attempts that another may still follow. */
  private readonly undecided = new Map<number, Attempt>();

  constructor(
    private readonly plan: HooksPlan | undefined,
    private readonly parts: HookParts,
  ) {
    const warn = (warning: Warning): void => {
      this.warnings.push(warning);
      parts.warn(warning);
    };
    const log = join(parts.folder, FILES.hooks);
    this.runner = new HookRunner({ cwd: process.cwd(), log, timeoutMs: TIMEOUT_MS, redact: parts.redact, warn });
  }

  get areGiven(): boolean {
    return Boolean(this.plan?.on_fail || this.plan?.on_end);
  }

  attempt(attempt: Attempt): void {
    const { sample, end } = attempt;
    if (!this.plan?.on_fail || !this.parts.capabilities.processPerSample) return;
    this.undecided.delete(sample);
    if (end?.status !== 'failed' || sample < 0) return;
    this.undecided.set(sample, attempt);
    // The session decides on a retry just after it has recorded the attempt.
    queueMicrotask(() => {
      if (this.undecided.get(sample) === attempt && !this.parts.isQueued(sample)) this.jobFailed(attempt);
    });
  }

  event(event: SessionEvent): void {
    if (event.type !== 'worker' || !event.died) return;
    const { worker, note } = event;
    this.onFail(`worker ${worker}`, (facts) => workerVariables(facts, worker, this.parts.redact(note ?? '')));
  }

  /** Runs what is left of `--on-fail`, and then `--on-end`. */
  async finish(last: Snapshot): Promise<void> {
    // The session has ended before these jobs were retried.
    for (const attempt of this.undecided.values()) this.jobFailed(attempt);
    if ((await within(BACKLOG_MINUTES * 60_000, this.runner.idle())) === TIMED_OUT)
      await this.runner.dropQueued(`the session had ended ${BACKLOG_MINUTES} minutes before`);
    await this.runner.idle();
    const command = this.plan?.on_end;
    const env = endVariables(last, this.parts.capabilities.noun);
    if (command) this.runner.add({ flag: '--on-end', command, subject: 'the session', env });
    await this.runner.idle();
    await this.runner.close();
  }

  /** Whoever cancels a session does not want to wait for a backlog of its failures. */
  hurry(): void {
    void this.runner.dropQueued('the session was cancelled');
  }

  private jobFailed(attempt: Attempt): void {
    this.undecided.delete(attempt.sample);
    this.onFail(`job ${attempt.sample}`, (facts) => jobVariables(facts, attempt));
  }

  private onFail(subject: string, envOf: (facts: SessionFacts) => HookCall['env']): void {
    const command = this.plan?.on_fail;
    if (command) this.runner.add({ flag: '--on-fail', command, subject, env: envOf(this.parts.facts()) });
  }
}
