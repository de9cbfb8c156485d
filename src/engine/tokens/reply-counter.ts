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
  message: 'The session was cancelled before the tokenizer had counted every reply.',
};

/** The start and the first reply share this warning, so that it is shown once. */
export function notLoaded(error: unknown): Warning {
  return {
    code: 'tokenizer_not_loaded',
    message: `Check --tokenizer: ${messageOf(error)}. Without it, a word stands for a token in synthetic prompts, and a chunk in replies that come with no counts.`,
  };
}

/** Counts the tokens of replies that came without usage. `events.db` is the queue, so a backlog takes no memory. */
export class ReplyCounter {
  private child: TokenizerProcess | null = null;
  private working: Promise<void> | null = null;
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

  /** Resolves once every reply so far is in `events.db` with its count, or cannot be counted. */
  async caughtUp(): Promise<void> {
    await this.store.written();
    if (this.working === null) return;
    await this.working;
    await this.store.written();
  }

  async finish(outcome: Outcome): Promise<void> {
    if (outcome === 'cancelled') this.hurry();
    await this.caughtUp();
    this.parts.tokenizer.close();
    await this.parts.tokenizer.release();
  }

  hurry(): void {
    this.grace ??= setTimeout(() => this.parts.tokenizer.close(), CANCEL_GRACE_MS).unref();
  }

  private wake(): void {
    this.woken = true;
    if (!this.givenUp) this.working ??= this.work();
  }

  private async work(): Promise<void> {
    const { tokenizer, folder } = this.parts;
    try {
      this.child ??= await tokenizer.open(this.model());
      while (this.woken) {
        this.woken = false;
        const page = await this.child.ask('countReplies', { path: join(folder, FILES.events), after: this.position });
        for (const count of page.counts) this.store.observe({ type: 'tokens', ...count });
        this.woken ||= page.position > this.position;
        this.position = page.position;
      }
    } catch (error) {
      if (tokenizer.closed) this.warn(CUT_SHORT);
      else this.warn(tokenizer.named && this.child === null ? notLoaded(error) : tokenizer.failed(error));
      this.givenUp = true;
      await tokenizer.release();
    }
    this.working = null;
  }
}
