import type { Dataset } from '../protocol/dataset.js';
import { seededRandom } from '../util/random.js';
import type { IntegerRange } from '../util/values.js';
import { Prose } from './synthetic-prose.js';

const BLOCK_TOKENS = 512;

/** A dataset whose text benchtop writes, at a word for each token. */
export interface WrittenDataset extends Dataset {
  /** Narrows its words to those that a tokenizer takes as one token each. */
  useWords(words: readonly string[]): void;
}

/** Prompts of random words. After the shared prefix, if any, each sample has its own, so none is in a prefix cache. */
export function syntheticDataset(size: number, tokens: IntegerRange, seed: number, prefixTokens = 0): WrittenDataset {
  const blank: Dataset = { size, rowFor: (number) => ({ number, row: { input: null } }), close: () => undefined };
  return written(blank, seed, (prose, sample) => {
    const own = prose.passage('prompt', sample, drawn(tokens, seed, `input length ${sample}`));
    const input = prefixTokens === 0 ? own : `${prose.passage('prefix', 0, prefixTokens)} ${own}`;
    return { number: sample, row: { input } };
  });
}

/** Gives the rows of a trace their text. */
export function tracedDataset(dataset: Dataset, seed: number): WrittenDataset {
  return written(dataset, seed, (prose, sample) => {
    const found = dataset.rowFor(sample);
    const { trace, ...row } = found.row;
    if (trace === undefined) return found;
    // The warm-up and each further pass have other text, or they would fill the cache for the next.
    const series = `blocks of pass ${Math.floor(sample / dataset.size)}`;
    const ids = trace.blockIds.slice(0, Math.ceil(trace.inputTokens / BLOCK_TOKENS));
    const passages = ids.map((id, index) =>
      prose.passage(series, id, Math.min(BLOCK_TOKENS, trace.inputTokens - index * BLOCK_TOKENS)),
    );
    const unshared = trace.inputTokens - ids.length * BLOCK_TOKENS;
    if (unshared > 0) passages.push(prose.passage('prompt', sample, unshared));
    return { number: found.number, row: { ...row, input: passages.join(' ') } };
  });
}

/** Gives each sample a length of reply from a range. */
export function withOutputLengths(dataset: Dataset, tokens: IntegerRange, seed: number): Dataset {
  return overlaid(dataset, {
    rowFor(sample) {
      const { number, row } = dataset.rowFor(sample);
      return {
        number,
        row: { ...row, output: { tokens: drawn(tokens, seed, `output length ${sample}`), exact: true } },
      };
    },
  });
}

/** The same dataset, but for the parts given. */
export function overlaid(dataset: Dataset, parts: Partial<Dataset>): Dataset {
  return {
    size: dataset.size,
    rowFor: (sample) => dataset.rowFor(sample),
    dueMs: dataset.dueMs?.bind(dataset),
    close: () => dataset.close(),
    ...parts,
  };
}

function written(
  dataset: Dataset,
  seed: number,
  write: (prose: Prose, sample: number) => ReturnType<Dataset['rowFor']>,
): WrittenDataset {
  let prose = new Prose(seed);
  return {
    ...overlaid(dataset, { rowFor: (sample) => write(prose, sample) }),
    useWords(words) {
      prose = new Prose(seed, words);
    },
  };
}

function drawn(span: IntegerRange, seed: number, purpose: string): number {
  if (typeof span === 'number') return span;
  const [least, most] = span;
  return least + Math.floor(seededRandom(seed, purpose)() * (most - least + 1));
}
