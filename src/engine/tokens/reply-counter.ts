import { join } from 'node:path';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Plan } from '../protocol/plan.js';
import type { Outcome, Warning } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import type { EventStore } from '../store/event-store.js';
import { messageOf } from '../util/errors.js';
import type { LazyTokenizer } from './lazy-tokenizer.js';
import type { TokenizerProcess } from './tokenizer-process.js';

const CANCEL_GRACE_MS = 2000;

const CUT_SHORT: Warning = {
  code: 'tokens_uncounted',
  message:
    'The session was cancelled before the tokenizer had counted every reply. For complete counts, end a session with stop instead.',
};

/** The start and the first reply share this warning, so that it is shown once. */
export function notLoaded(error: unknown): Warning {
  return {
    code: 'tokenizer_not_loaded',
    message: `Check --tokenizer: ${messageOf(error)}. Without it, a word stands for a token in synthetic prompts, and a chunk in replies that come with no counts.`,
  };
}

/**
 * Counts the tokens of replies that came without usage. `events.db` is the queue, so a backlog takes no memory. A local
 * tokenizer counts beside the load. A server's would add to the load, so it is asked only while nothing is in flight.
 */
export class ReplyCounter {
  private child: TokenizerProcess | null = null;
  private opening: Promise<void> | null = null;
  /** This says why there is no local tokenizer, once the counting is left to the server. */
  private localError: unknown = null;
  private lastPass: Promise<void> | null = null;
  private working: Promise<void> | null = null;
  private countsFor: string | null | undefined;
  private position = 0;
  private woken = false;
  private givenUp = false;
  private grace: NodeJS.Timeout | undefined;

  constructor(
    private readonly parts: { plan: Plan; tokenizer: LazyTokenizer; folder: string },
    private readonly store: EventStore,
    private readonly model: () => string | null,
    private readonly warn: (warning: Warning) => void,
  ) {
    const { plan, tokenizer } = parts;
    // Other targets' replies need not be a model's text.
    if (tokenizer.named || (CAPABILITIES[plan.target.kind].takesPrompts && plan.data.tokenizer === null))
      store.onUncounted = () => this.wake();
  }

  /** Resolves once every reply so far is in `events.db` with its count, or cannot be counted. Nothing may be in flight. */
  async caughtUp(): Promise<void> {
    await this.askServer();
    await this.drained();
  }

  /** Returns the counting that must end while the servers are still up, or `null` if there is none. */
  beforeServersEnd(): Promise<void> | null {
    if (this.parts.tokenizer.mayUseServer && !this.givenUp && this.child === null && this.store.sawUncounted) {
      this.lastPass ??= this.askServer().finally(() => {
        this.lastPass = null;
      });
    }
    return this.lastPass;
  }

  /** Call this before a model gets its first request. It lets go of the tokenizer of the model before. */
  async useModel(): Promise<void> {
    const isSame = this.countsFor === undefined || this.countsFor === this.model();
    this.countsFor = this.model();
    if (isSame) return;
    await this.drained();
    await this.parts.tokenizer.release();
    this.child = this.opening = this.localError = null;
    this.givenUp = false;
  }

  async finish(outcome: Outcome): Promise<void> {
    if (outcome === 'cancelled') this.hurry();
    await this.lastPass;
    await this.drained();
    if (outcome === 'cancelled' && this.woken && !this.givenUp) this.warn(CUT_SHORT);
    this.parts.tokenizer.close();
    await this.parts.tokenizer.release();
  }

  hurry(): void {
    this.grace ??= setTimeout(() => this.parts.tokenizer.close(), CANCEL_GRACE_MS).unref();
  }

  /** The second write is needed even if no work is left, since the last counts may have come during the first. */
  private async drained(): Promise<void> {
    await this.store.written();
    await this.working;
    await this.store.written();
  }

  private wake(): void {
    this.woken = true;
    if (this.givenUp || this.localError !== null) return;
    this.opening ??= this.openLocal();
    this.working ??= this.work(this.opening);
  }

  private async openLocal(): Promise<void> {
    const { tokenizer } = this.parts;
    try {
      this.child = await tokenizer.open(this.model());
    } catch (error) {
      if (!tokenizer.mayUseServer || tokenizer.closed) return this.giveUp(error);
      this.localError = error;
      await tokenizer.release();
    }
  }

  private async work(opening: Promise<void>): Promise<void> {
    await opening;
    if (this.child !== null) await this.countWith(this.child).catch((error: unknown) => this.giveUp(error));
    this.working = null;
  }

  private async askServer(): Promise<void> {
    const { tokenizer } = this.parts;
    this.store.sawUncounted = false;
    await this.store.written();
    await this.opening;
    if (this.localError === null || this.givenUp || !this.woken) return;
    try {
      await this.countWith(await tokenizer.openServer(this.localError));
      await tokenizer.release();
    } catch (error) {
      await this.giveUp(error);
    }
  }

  private async countWith(child: TokenizerProcess): Promise<void> {
    const path = join(this.parts.folder, FILES.events);
    while (this.woken) {
      this.woken = false;
      const page = await child.ask('countReplies', { path, after: this.position });
      for (const count of page.counts) this.store.observe({ type: 'tokens', ...count });
      this.woken ||= page.position > this.position;
      this.position = page.position;
    }
  }

  private async giveUp(error: unknown): Promise<void> {
    const { tokenizer } = this.parts;
    if (tokenizer.closed) this.warn(CUT_SHORT);
    else this.warn(tokenizer.named && this.child === null ? notLoaded(error) : tokenizer.failed(error));
    this.givenUp = true;
    await tokenizer.release();
  }
}
