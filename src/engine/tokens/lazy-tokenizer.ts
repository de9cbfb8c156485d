import type { WorkersPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { messageOf } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { isHubVariable } from './hub-settings.js';
import { TokenizerProcess } from './tokenizer-process.js';

export class LazyTokenizer {
  closed = false;
  private child: TokenizerProcess | null = null;
  /** A hub that does not answer is waited for only once. */
  private failure: Error | null = null;

  constructor(
    private readonly choice: string | null,
    private readonly workers: Pick<WorkersPlan, 'cwd' | 'env'>,
  ) {}

  get named(): boolean {
    return this.choice !== null && this.choice !== 'none';
  }

  async open(model: string | null): Promise<TokenizerProcess> {
    const { choice, named, workers } = this;
    const name = choice ?? model;
    if (choice === 'none') throw new Error('the tokenizer is turned off');
    if (name === null) throw new Error('no model is named whose tokenizer could be tried');
    if (this.failure !== null) throw this.failure;
    // A server that benchtop started has cached the model where its own variables point.
    const hubVariables = Object.entries(workers.env).filter(([variable]) => isHubVariable(variable));
    const child = new TokenizerProcess({ ...process.env, ...Object.fromEntries(hubVariables) });
    this.child = child;
    try {
      await child.ask('load', { name, named, cwd: named ? process.cwd() : workers.cwd });
      return child;
    } catch (error) {
      this.failure = new Error(`the tokenizer of ${oneLine(name, 120)} did not load, since ${messageOf(error)}`);
      throw this.failure;
    }
  }

  failed(error: unknown): Warning {
    return { code: 'tokenizer_failed', message: `Replies without token counts stay uncounted: ${messageOf(error)}.` };
  }

  async release(): Promise<void> {
    await this.child?.close();
  }

  close(): void {
    this.closed = true;
    this.failure ??= new Error('the session has ended');
    void this.release();
  }
}
