import { emptyReply, type Reply, type SampleError } from '../protocol/attempt.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Readiness } from '../protocol/endpoint.js';
import { tokenCount } from '../targets/json.js';
import { ABORTED, type SampleAttempt, type Target } from '../targets/target.js';
import { EmptyChunks } from '../targets/token-timing.js';
import { nowMs } from '../util/clock.js';
import { messageOf } from '../util/errors.js';
import { mapLongIntegers } from '../util/json-exact.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import type { Answer, OwnTarget } from './types.js';
import { emitIgnored } from './unknown-options.js';

const ANSWER_FIELDS = ['output', 'inputTokens', 'outputTokens'] satisfies (keyof Answer)[];

/** Wraps a program's own target, so that each sample ends exactly once whatever that target does. */
export class OwnTargetAdapter implements Target {
  readonly capabilities = CAPABILITIES.custom;
  private readonly running = new Map<number, { chunkMs: number[]; abort(): void }>();
  private hasCheckedAnswer = false;

  constructor(
    private readonly target: OwnTarget,
    private readonly keepOpen: boolean,
  ) {}

  readonly probe = async (): Promise<Readiness> => ({ state: 'ready' });

  issue({ sample, attempt, row, endpoint }: SampleAttempt): Promise<Reply> {
    return new Promise((resolve) => {
      const controller = new AbortController();
      const chunkMs: number[] = [];
      const emptyChunks = new EmptyChunks();
      const sentMs = nowMs();
      let streamed = '';
      let ended = false;
      const end = (error: SampleError | null, answer: Answer = {}): void => {
        if (ended) return;
        ended = true;
        this.running.delete(sample);
        const counted = tokenCount(answer.outputTokens);
        const reply: Reply = {
          ...emptyReply(nowMs(), error),
          sentMs,
          chunkMs,
          output: typeof answer.output === 'string' ? answer.output : streamed,
          inputTokens: tokenCount(answer.inputTokens),
          outputTokens: counted ?? (chunkMs.length || null),
          tokenSource: counted !== null ? 'usage' : chunkMs.length > 0 ? 'chunks' : null,
        };
        resolve(emptyChunks.completed(reply));
      };
      const chunk = (text: string): void => {
        if (ended) return;
        if (text === '') emptyChunks.add(nowMs(), chunkMs.length);
        else chunkMs.push(nowMs());
        streamed += text;
      };
      const abort = (): void => {
        end(ABORTED);
        controller.abort();
      };
      this.running.set(sample, { chunkMs, abort });
      // The program's code might call back into the scheduler, so it runs outside it.
      Promise.resolve()
        .then(async () =>
          this.target.serve({
            id: sample,
            attempt,
            worker: endpoint.worker,
            input: mapLongIntegers(row.input, String),
            signal: controller.signal,
            chunk,
          }),
        )
        .then(
          (answer) => {
            end(null, answer ?? {});
            if (answer) this.checkFirstAnswer(answer);
          },
          (error: unknown) => end({ kind: 'target_error', message: oneLine(messageOf(error), 500) }),
        );
    });
  }

  abort(sample: number): void {
    this.running.get(sample)?.abort();
  }

  progress(sample: number): number | null {
    return this.running.get(sample)?.chunkMs.length ?? null;
  }

  async close(): Promise<void> {
    if (!this.keepOpen) await this.target.close?.();
  }

  /** A target may return a server's whole reply, so only a key that looks like one of ours is taken for a mistake. */
  private checkFirstAnswer(answer: unknown): void {
    if (this.hasCheckedAnswer) return;
    this.hasCheckedAnswer = true;
    if (typeof answer === 'string') emitIgnored('The text that serve() returns is ignored. Return { output: text }.');
    for (const key of isRecord(answer) ? Object.keys(answer) : []) {
      const hint = ANSWER_FIELDS.some((field) => field === key) ? '' : didYouMean(key, ANSWER_FIELDS);
      if (hint !== '') emitIgnored(`The key "${oneLine(key, 60)}" that serve() returns is ignored.${hint}`);
    }
  }
}
