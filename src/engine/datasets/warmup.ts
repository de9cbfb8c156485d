import { seededRandom } from '../util/random.js';

/** A warm-up request starts with this word, so that it leaves no prefix of a measured request in the server's cache. */
export function warmupTag(seed: number, sample: number): string {
  return `${Math.floor(seededRandom(seed, `warm-up ${sample}`)() * 2 ** 32).toString(36)} `;
}
