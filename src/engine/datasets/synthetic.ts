import type { Dataset, Row } from '../protocol/dataset.js';
import { seededRandom } from '../util/random.js';
import type { IntegerRange } from '../util/values.js';
import { TextGenerator, type Vocabulary } from './text-generator.js';
import { DEFAULT_BLOCK_TOKENS } from './traces.js';

/** A dataset whose text benchtop generates, with one word for each token. */
export interface GeneratedDataset extends Dataset {
  /** Limits the vocabulary to words that a tokenizer encodes as one token each. */
  useVocabulary(vocabulary: Vocabulary): void;
}

/** Generates prompts of random words. Each is unique after any shared prefix, so none hits a prefix cache. */
export function syntheticDataset(
  size: number,
  tokens: IntegerRange,
  seed: number,
  prefixTokens = 0,
  turns: IntegerRange = 1,
  wordSeed: number = seed,
): GeneratedDataset {
  const blank: Dataset = { size, rowFor: (number) => ({ number, row: { input: null } }), close: () => undefined };
  return written(blank, wordSeed, (generator, sample) => {
    const own = generator.passage('prompt', sample, drawn(tokens, seed, `input length ${sample}`));
    const input = prefixTokens === 0 ? own : generator.join([generator.passage('prefix', 0, prefixTokens), own]);
    const laterTurns = Array.from({ length: drawn(turns, seed, `turns ${sample}`) - 1 }, (_, index) => {
      const length = drawn(tokens, seed, `input length ${sample} turn ${index + 1}`);
      return { messages: [{ role: 'user', content: generator.passage(`turn ${index + 1}`, sample, length) }] };
    });
    return { number: sample, row: turns === 1 ? { input } : { input, laterTurns } };
  });
}

/** Generates the text for the rows of a trace. */
export function tracedDataset(dataset: Dataset, seed: number): GeneratedDataset {
  return written(dataset, seed, (generator, sample) => {
    const found = dataset.rowFor(sample);
    const { trace, ...row } = found.row;
    if (trace === undefined) return found;
    // The warm-up and each further pass have other text, or they would fill the cache for the next.
    const series = `blocks of pass ${Math.floor(sample / dataset.size)}`;
    const { inputTokens, blockTokens = DEFAULT_BLOCK_TOKENS } = trace;
    const ids = trace.blockIds.slice(0, Math.ceil(inputTokens / blockTokens));
    const passages = ids.map((id, index) =>
      generator.passage(series, id, Math.min(blockTokens, inputTokens - index * blockTokens)),
    );
    const unshared = inputTokens - ids.length * blockTokens;
    if (unshared > 0) passages.push(generator.passage('prompt', sample, unshared));
    return { number: found.number, row: { ...row, input: generator.join(passages) } };
  });
}

/** Draws each request's output length from a range. */
export function withOutputLengths(dataset: Dataset, tokens: IntegerRange, seed: number): Dataset {
  return withOverrides(dataset, {
    rowFor(sample) {
      const { number, row } = dataset.rowFor(sample);
      const outputOf = (turn: string): Row['output'] => ({
        tokens: drawn(tokens, seed, `output length ${sample}${turn}`),
        exact: true,
      });
      const laterTurns = row.laterTurns?.map((turn, index) => ({ ...turn, output: outputOf(` turn ${index + 1}`) }));
      return { number, row: { ...row, output: outputOf(''), ...(laterTurns && { laterTurns }) } };
    },
  });
}

/** Copies a dataset, with some of its members replaced. */
export function withOverrides(dataset: Dataset, parts: Partial<Dataset>): Dataset {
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
  write: (generator: TextGenerator, sample: number) => ReturnType<Dataset['rowFor']>,
): GeneratedDataset {
  let generator = new TextGenerator(seed);
  return {
    ...withOverrides(dataset, { rowFor: (sample) => write(generator, sample) }),
    useVocabulary(vocabulary) {
      generator = new TextGenerator(seed, vocabulary);
    },
  };
}

function drawn(range: IntegerRange, seed: number, purpose: string): number {
  if (typeof range === 'number') return range;
  const [least, most] = range;
  return least + Math.floor(seededRandom(seed, purpose)() * (most - least + 1));
}
