import type { BlockId } from '../protocol/dataset.js';
import { seededRandom } from '../util/random.js';

/** Common words, which are one token each in most vocabularies. */
export const WORDS =
  `time year people way day man thing life child world school state family group country problem hand part
place case week company system program question work number night point home water room mother area money story fact
month lot right study book eye job word business issue side kind head house service friend father power hour game line
end member law car city name team minute idea body back parent face level office door health person art war history
party result change morning reason girl moment air teacher force foot boy age policy music market sense plan college
interest death course field road table light paper space ground form event matter center site project star need court
oil cost figure street image phone data picture piece land product doctor wall news test movie north love step film
tree river stone garden window winter summer bridge island forest letter color sound voice fire glass metal`.split(
    /\s+/,
  );

/** The words of generated text, and what stands between two of them. */
export interface Vocabulary {
  words: readonly string[];
  separator: string;
}

export const ENGLISH: Vocabulary = { words: WORDS, separator: ' ' };

const CORPUS_WORDS = 2 ** 15;
const SLICE_WORDS = 512;
/** This many words can spell every sample's id, even with a vocabulary of 16 words. */
const HEAD_WORDS = 8;
/** The remainder of a 64-bit id by this fits a number, and depends on all the id's bits. */
const LARGEST_SAFE_PRIME = 2n ** 53n - 111n;

/** Writes random text of an exact number of words. It only cuts and joins, since it runs where samples are issued. */
export class TextGenerator {
  private readonly corpus: string;
  /** Where the separator before each word of the corpus is, and where the last word ends. */
  private readonly starts = new Uint32Array(CORPUS_WORDS + 1);

  constructor(
    private readonly seed: number,
    private readonly vocabulary = ENGLISH,
  ) {
    const { words, separator } = vocabulary;
    const random = seededRandom(seed, 'corpus');
    const drawn = [''];
    for (let index = 0; index < CORPUS_WORDS; index++) {
      const word = words[Math.floor(random() * words.length)] ?? '';
      this.starts[index + 1] = (this.starts[index] ?? 0) + separator.length + word.length;
      drawn.push(word);
    }
    this.corpus = drawn.join(separator);
  }

  /** Generates the passage with this id. A shorter passage is a prefix of a longer one. */
  passage(series: string, id: BlockId, length: number): string {
    const random = seededRandom(this.seed, `${series} ${id}`);
    let text = this.join(this.head(series, id, Math.min(length, HEAD_WORDS)));
    for (let left = length - HEAD_WORDS; left > 0; left -= SLICE_WORDS) {
      const from = Math.floor(random() * (CORPUS_WORDS - SLICE_WORDS));
      text += this.corpus.slice(this.starts[from], this.starts[from + Math.min(left, SLICE_WORDS)]);
    }
    return text;
  }

  /** Joins passages into one, whose length is the sum of theirs. */
  join(passages: readonly string[]): string {
    return passages.join(this.vocabulary.separator);
  }

  /** Spells the id with words as digits, lowest first, so that two passages differ as early as possible. */
  private head(series: string, id: BlockId, length: number): string[] {
    const random = seededRandom(this.seed, `heads of ${series}`);
    const { words } = this.vocabulary;
    const base = words.length;
    let rest = typeof id === 'number' ? id : Number(BigInt(id) % LARGEST_SAFE_PRIME);
    let index = 0;
    const head: string[] = [];
    while (head.length < length) {
      index = (index + base + (rest % base) + Math.floor(random() * base)) % base;
      rest = Math.floor(rest / base);
      head.push(words[index] ?? '');
    }
    return head;
  }
}
