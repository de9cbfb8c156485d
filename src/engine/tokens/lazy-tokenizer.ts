import type { WorkersPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { messageOf } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { isHubVariable } from './hub-settings.js';
import { type TokenizeRoute, TokenizerProcess } from './tokenizer-process.js';

/** Starts the tokenizer's process when it is needed, with a local tokenizer or else with a server's. */
export class LazyTokenizer {
  closed = false;
  /** Gives the route to a server that can answer now. The engine sets it. */
  findServer: () => TokenizeRoute | null = () => null;
  private child: TokenizerProcess | null = null;
  private released: Promise<void> | null = null;
  /** A hub that does not answer is waited for only once. */
  private readonly failures = new Map<string, Error>();

  constructor(
    private readonly choice: string | null,
    private readonly workers: Pick<WorkersPlan, 'cwd' | 'env'>,
    private readonly hasServer = false,
  ) {}

  get named(): boolean {
    return this.choice !== null && this.choice !== 'none';
  }

  /** A server's tokenizer never stands in for one that `--tokenizer` names or turns off. */
  get mayUseServer(): boolean {
    return this.hasServer && this.choice === null;
  }

  async open(model: string | null): Promise<TokenizerProcess> {
    const { choice, named, workers } = this;
    const name = choice ?? model;
    if (choice === 'none') throw new Error('the tokenizer is turned off');
    if (name === null) throw new Error('no model is named whose tokenizer could be tried');
    const known = this.failures.get(name) ?? (this.closed ? new Error('the session has ended') : null);
    if (known !== null) throw known;
    const child = this.startProcess();
    try {
      await child.ask('load', { name, named, cwd: named ? process.cwd() : workers.cwd });
      return child;
    } catch (error) {
      const failure = new Error(`the tokenizer of ${oneLine(name, 120)} did not load, since ${messageOf(error)}`);
      this.failures.set(name, failure);
      throw failure;
    }
  }

  /** Turns to the server after `open` has failed with this error. */
  async openServer(localError: unknown): Promise<TokenizerProcess> {
    const route = this.mayUseServer && !this.closed ? this.findServer() : null;
    if (route === null) throw localError;
    const child = this.child ?? this.startProcess();
    await child.ask('connect', route).catch((error: unknown) => {
      throw new Error(`${messageOf(error)}, and ${messageOf(localError)}`);
    });
    return child;
  }

  failed(error: unknown): Warning {
    return {
      code: 'tokenizer_failed',
      message: `Replies without token counts stay uncounted: ${messageOf(error)}. Pass --tokenizer PATH for exact counts.`,
    };
  }

  async release(): Promise<void> {
    const { child } = this;
    this.child = null;
    if (child !== null) this.released = child.close();
    await this.released;
  }

  close(): void {
    this.closed = true;
    void this.release();
  }

  private startProcess(): TokenizerProcess {
    // A server that benchtop started has cached the model where its own variables point.
    const hubVariables = Object.entries(this.workers.env).filter(([variable]) => isHubVariable(variable));
    this.child = new TokenizerProcess({ ...process.env, ...Object.fromEntries(hubVariables) });
    return this.child;
  }
}
