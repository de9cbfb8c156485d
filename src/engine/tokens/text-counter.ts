import { Tokenizer } from '@huggingface/tokenizers';
import type { Vocabulary } from '../datasets/text-generator.js';
import { messageOf } from '../util/errors.js';
import { isRecord } from '../util/values.js';

/** Counts the tokens of a text alone, without those that a model or its chat template puts around it. */
export class TextCounter {
  private readonly tokenizer: Tokenizer;

  constructor(json: string) {
    let definition: object;
    try {
      definition = JSON.parse(json.replace(/^\uFEFF/, ''));
    } catch {
      // The parser's message would quote the file, which may be anything.
      throw new Error('its file is not JSON, as a tokenizer.json is');
    }
    try {
      this.tokenizer = new Tokenizer(definition, {});
      this.count('a trial');
    } catch (error) {
      throw new Error(`its file is no tokenizer.json that benchtop can read (${messageOf(error)})`);
    }
  }

  count(text: string): number {
    return this.tokenizer.tokenize(text).length;
  }

  /** Counts a prompt or chat messages. Any other content, such as an image or a tool call, gives `null`. */
  countInput(input: unknown): number | null {
    return textsOf(input)?.reduce((sum, text) => sum + this.count(text), 0) ?? null;
  }

  /** Each word is tried at the start, and before and after every word that was kept, since tokens may span a space. */
  singleWords({ words, separator }: Vocabulary): string[] {
    const kept: string[] = [];
    for (const word of new Set(words)) {
      // An unknown word is one token too, but the same one as every other.
      const [token = '', ...more] = this.tokenizer.tokenize(word);
      if (more.length > 0 || !token.includes(word)) continue;
      const trial = [word, ...[...kept, word].flatMap((other) => [other, word])];
      if (this.count(trial.join(separator)) === trial.length) kept.push(word);
    }
    return kept;
  }
}

/** Lists the texts of a prompt or of chat messages, or gives `null` if they hold anything else. */
export function textsOf(input: unknown): string[] | null {
  if (typeof input === 'string') return [input];
  if (!Array.isArray(input)) return null;
  const parts = input.map((part) => (isRecord(part) && !part.tool_calls ? textsOf(part.content ?? part.text) : null));
  return parts.every((texts) => texts !== null) ? parts.flat() : null;
}
