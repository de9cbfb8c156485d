import { ENGLISH, type Vocabulary } from '../datasets/text-generator.js';
import type { TokenizerProcess } from './tokenizer-process.js';

const FEWEST_WORDS = 16;
const LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];

/** A small vocabulary may have no whole words. In one of plain bytes, even a space is a token. */
const CANDIDATES: Vocabulary[] = [ENGLISH, { words: LETTERS, separator: ' ' }, { words: LETTERS, separator: '' }];

/** Finds words that are one token each in any order, or `null` if the tokenizer has too few. */
export async function chooseVocabulary(tokenizer: TokenizerProcess): Promise<Vocabulary | null> {
  for (const candidate of CANDIDATES) {
    const words = await tokenizer.ask('singleWords', candidate);
    if (words.length >= FEWEST_WORDS) return { ...candidate, words };
  }
  return null;
}
