import type { Dataset } from '../protocol/dataset.js';
import { withOverrides } from './synthetic.js';

/**
 * Joins consecutive texts into one request. The last request of a pass may be smaller, so that a pass sends each text
 * once. For rerank, the texts are the documents, and the text after them is the query.
 */
export function inBatches(texts: Dataset, batchSize: number, needsQuery: boolean): Dataset {
  const size = Math.ceil(texts.size / batchSize);
  const rangeOf = (sample: number): { first: number; count: number } => {
    const pass = Math.floor(sample / size);
    const offset = (sample - pass * size) * batchSize;
    return { first: pass * texts.size + offset, count: Math.min(batchSize, texts.size - offset) };
  };
  const dueMs = texts.dueMs?.bind(texts);
  return withOverrides(texts, {
    size,
    rowFor(sample) {
      const { first, count } = rangeOf(sample);
      const { number, row } = texts.rowFor(first);
      const others = Array.from({ length: count - 1 }, (_, index) => texts.rowFor(first + 1 + index).row.input);
      const documents = [row.input, ...others];
      if (!needsQuery) return { number, row: { ...row, input: documents } };
      // The warm-up counts down, so that it never takes a measured text.
      const query = texts.rowFor(sample < 0 ? first - 1 : first + count).row.input;
      return { number, row: { ...row, input: { query, documents } } };
    },
    // A batch is due when its last text has arrived.
    dueMs: dueMs && ((sample) => dueMs((sample + 1) * batchSize - 1)),
  });
}
