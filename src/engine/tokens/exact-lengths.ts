import type { Vocabulary } from '../datasets/text-generator.js';
import type { Warning } from '../protocol/report.js';
import { messageOf } from '../util/errors.js';
import { chooseVocabulary } from './choose-vocabulary.js';
import type { LazyTokenizer } from './lazy-tokenizer.js';
import { notLoaded } from './reply-counter.js';

export interface TokenizerTrial {
  /** This is there if it was wanted and could be chosen. */
  vocabulary?: Vocabulary;
  warnings: Warning[];
}

/** Loads the tokenizer once, to choose the prompts' words or to learn early that it is unavailable. */
export async function tryTokenizer(
  tokenizer: LazyTokenizer,
  model: string | null,
  wantsVocabulary: boolean,
): Promise<TokenizerTrial> {
  try {
    const child = await tokenizer.open(model).catch((error: unknown) => tokenizer.openServer(error));
    const vocabulary = wantsVocabulary ? await chooseVocabulary(child) : undefined;
    if (vocabulary === null)
      return approximate(
        'the tokenizer has too few words or letters that are one token. For exact lengths, give prompts of your own with --dataset.',
      );
    return { vocabulary, warnings: [] };
  } catch (error) {
    if (tokenizer.closed) return { warnings: [] };
    if (tokenizer.named) return { warnings: [notLoaded(error)] };
    // A dry run has no server to ask.
    const isUndecided = tokenizer.mayUseServer && tokenizer.findServer() === null;
    const step = isUndecided
      ? 'A real run has exact lengths if its server has /tokenize. If not, pass --tokenizer PATH.'
      : 'Pass --tokenizer PATH for exact lengths.';
    return approximate(`${messageOf(error)}. ${step}`);
  } finally {
    // A tokenizer takes hundreds of megabytes, and most servers send their own counts.
    await tokenizer.release();
  }
}

function approximate(cause: string): TokenizerTrial {
  const message = `The prompts' lengths are approximate, at a word for each token: ${cause}`;
  return { warnings: [{ code: 'lengths_approximate', message }] };
}
