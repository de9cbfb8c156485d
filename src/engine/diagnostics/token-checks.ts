import { CAPABILITIES } from '../protocol/capabilities.js';
import type { Workload } from '../protocol/events.js';
import type { SampleRecord } from '../store/sample-reader.js';

/** No server's context is this short, so a smaller count for such a prompt is not truncation. */
const SHORTEST_CONTEXT_TOKENS = 128;
/** A few tokenizers merge common pairs of words into one token. */
const MERGED_SHARE = 0.1;

type Counted = Pick<
  SampleRecord,
  | 'sample'
  | 'status'
  | 'conversation'
  | 'turn'
  | 'turns'
  | 'input_tokens'
  | 'fewest_input_tokens'
  | 'output_tokens'
  | 'hidden_tokens'
>;

/** Compares the server's token counts with what was sent and received, over the completed samples of one stage. */
export class TokenChecks {
  samples = 0;
  readonly hidden = { replies: 0, tokens: 0, outputTokens: 0 };
  readonly truncated = { prompts: 0, worst: { sample: 0, sent: 0, counted: 0 } };
  /** The fewest tokens that the history of each open conversation can have. */
  private readonly histories = new Map<number, number>();

  add(sample: Counted, workload: Workload | null): void {
    const sent = this.fewestTokensSent(sample);
    if (sample.status !== 'completed') return;
    this.samples++;
    if (sample.hidden_tokens) {
      this.hidden.replies++;
      this.hidden.tokens += sample.hidden_tokens;
      this.hidden.outputTokens += sample.output_tokens ?? 0;
    }
    // Other targets are sent whole rows, and the prompt may be only a part of a row.
    if (workload !== null && CAPABILITIES[workload.target].takesPrompts) this.checkPrompt(sample, sent);
  }

  /** A turn's stored input is only what it adds to the history. */
  private fewestTokensSent(sample: Counted): number {
    const { conversation = null, turn, turns, status, fewest_input_tokens: added } = sample;
    if (conversation === null) return added;
    const sent = (this.histories.get(conversation) ?? 0) + added;
    const goesOn = status === 'completed' && (turn ?? 0) + 1 < (turns ?? 0);
    if (goesOn) this.histories.set(conversation, Math.max(sent, sample.input_tokens ?? 0));
    else this.histories.delete(conversation);
    return sent;
  }

  private checkPrompt({ sample, input_tokens: counted }: Counted, sent: number): void {
    const truncated = counted !== null && sent > SHORTEST_CONTEXT_TOKENS && counted < (1 - MERGED_SHARE) * sent;
    if (!truncated) return;
    const { worst } = this.truncated;
    this.truncated.prompts++;
    if (sent - counted > worst.sent - worst.counted) this.truncated.worst = { sample, sent, counted };
  }
}
