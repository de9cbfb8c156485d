import type { GeneratedDataset } from '../datasets/synthetic.js';
import type { Warning } from '../protocol/report.js';
import { messageOf } from '../util/errors.js';
import { chooseVocabulary } from './choose-vocabulary.js';
import type { LazyTokenizer } from './lazy-tokenizer.js';
import { notLoaded } from './reply-counter.js';

/** Loads the tokenizer once, to choose the prompts' words or to learn early that it is unavailable. */
export async function tryTokenizer(
  tokenizer: LazyTokenizer,
  model: string | null,
  dataset: GeneratedDataset | null,
): Promise<Warning[]> {
  try {
    const child = await tokenizer.open(model).catch((error: unknown) => tokenizer.openServer(error));
    if (dataset === null) return [];
    const vocabulary = await chooseVocabulary(child);
    if (vocabulary === null) return [approximate('the tokenizer has too few words or letters that are one token.')];
    dataset.useVocabulary(vocabulary);
    return [];
  } catch (error) {
    if (tokenizer.closed) return [];
    if (tokenizer.named) return [notLoaded(error)];
    // A dry run has no server to ask.
    const isUndecided = tokenizer.mayUseServer && tokenizer.findServer() === null;
    const step = isUndecided
      ? 'A real run has exact lengths if its server has /tokenize. If not, pass --tokenizer PATH.'
      : 'Pass --tokenizer PATH for exact lengths.';
    return [approximate(`${messageOf(error)}. ${step}`)];
  } finally {
    // A tokenizer takes hundreds of megabytes, and most servers send their own counts.
    await tokenizer.release();
  }
}

function approximate(cause: string): Warning {
  return {
    code: 'lengths_approximate',
    message: `The prompts' lengths are approximate, at a word for each token: ${cause}`,
  };
}
