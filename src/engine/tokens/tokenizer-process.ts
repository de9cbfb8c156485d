import type { Vocabulary } from '../datasets/text-generator.js';
import { HelperProcess } from '../processes/helper-process.js';
import type { TokenCount } from '../protocol/events.js';
import { formatDuration } from '../util/format.js';
import { RequestChannel } from '../util/request-channel.js';

/** The tokenizer runs in a process, because a thread that ran out of memory would take the engine with it. */
export class TokenizerProcess {
  private readonly child: HelperProcess<TokenizerRequest, TokenizerReply>;
  private readonly requests = new RequestChannel<TokenizerReply>();
  private failure: string | null = null;

  constructor(env: NodeJS.ProcessEnv, silenceLimitMs = 120_000) {
    this.child = new HelperProcess('tokenizer', {
      nodeFlags: ['--max-old-space-size=2048'],
      env,
      detached: true,
      silenceLimitMs: () => (this.requests.pendingCount > 0 ? silenceLimitMs : Number.POSITIVE_INFINITY),
      onEvent: (reply) => this.requests.reply(reply.id, reply),
    });
    void this.child.ended.then(({ kind, cause }) => {
      if (kind === 'killed') this.failure ??= `gave no answer for ${formatDuration(silenceLimitMs)}`;
      this.failure ??= kind === 'unstarted' ? `cannot start: ${cause}` : `crashed (${cause})`;
      this.requests.replyToAll(null);
    });
  }

  async ask<Name extends keyof TokenizerApi>(
    name: Name,
    argument: Parameters<TokenizerApi[Name]>[0],
  ): Promise<Awaited<ReturnType<TokenizerApi[Name]>>> {
    this.child.resetWatchdog();
    const reply = this.failure ? null : await this.requests.request((id) => this.child.send({ id, name, argument }));
    if (reply === null) throw new Error(`the tokenizer's process ${this.failure}`);
    if ('cause' in reply) throw new Error(reply.cause);
    return reply.value as Awaited<ReturnType<TokenizerApi[Name]>>;
  }

  close(): Promise<void> {
    this.failure ??= 'was ended';
    return this.child.kill();
  }
}

export interface TokenizerName {
  name: string;
  /** `named` is true for `--tokenizer`, and false if the name is only the model's. */
  named: boolean;
  cwd: string;
}

/** How to call a server's `/tokenize`. The headers may hold secrets. */
export interface TokenizeRoute {
  url: string;
  headers: Record<string, string>;
  model: string | null;
  /** A server on a node is reached through this Unix socket. */
  socketPath?: string;
}

export interface TokenizerApi {
  load(wanted: TokenizerName): Promise<null>;
  /** Uses a server's tokenizer instead of loading one. */
  connect(route: TokenizeRoute): Promise<null>;
  /** Returns the words that are one token each in any order. */
  singleWords(candidates: Vocabulary): Promise<string[]>;
  /** Counts the next few uncounted replies in an `events.db`. The position stays once there are none. */
  countReplies(from: { path: string; after: number }): Promise<{ counts: TokenCount[]; position: number }>;
}

export type TokenizerRequest = { id: number; name: keyof TokenizerApi; argument: unknown };
export type TokenizerReply = { id: number } & ({ value: unknown } | { cause: string });
