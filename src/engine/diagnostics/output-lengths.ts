import type { EndedSample } from '../protocol/attempt.js';
import { formatInteger, pluralize } from '../util/format.js';

/** A tokenizer misses special tokens, and may split a text differently from the model. */
const MISCOUNT = { share: 0.2, tokens: 4 };

/** Compares the completed replies of one stage with the exact lengths that were asked for. */
export class OutputLengths {
  private compared = 0;
  private shorter = 0;
  private longer = 0;
  private worst = { sample: 0, asked: 0, got: 0 };

  get worstMissTokens(): number {
    return Math.abs(this.worst.got - this.worst.asked);
  }

  /** A chunk may hold any number of tokens, so a count of chunks proves no difference. */
  add({ sample, asked_tokens: asked, output_tokens: got, token_source }: EndedSample): void {
    if (asked === null || got === null || token_source === null || token_source === 'chunks') return;
    this.compared++;
    const tolerance = token_source === 'usage' ? 0 : Math.max(MISCOUNT.tokens, MISCOUNT.share * asked);
    if (Math.abs(got - asked) <= tolerance) return;
    if (got < asked) this.shorter++;
    else this.longer++;
    if (Math.abs(got - asked) > this.worstMissTokens) this.worst = { sample, asked, got };
  }

  /** Returns the evidence, starting in lower case. Call it only if some reply differed. */
  describe(): string {
    const { compared, shorter, longer, worst } = this;
    const ways = Object.entries({ shorter, longer }).flatMap(([way, count]) =>
      count > 0 ? `${formatInteger(count)} ${way}` : [],
    );
    const example = `Request ${worst.sample} got ${pluralize(worst.got, 'token')}, not ${formatInteger(worst.asked)}.`;
    return `the server sent ${ways.join(' and ')} replies out of ${formatInteger(compared)}. ${example}`;
  }
}
