/** These numbers are invented, to look like a small model on a large GPU. */
export const MODEL = {
  id: 'simulated-8b',
  loadMs: 600,
  contextTokens: 16_384,
  /** `--max-num-seqs` replaces this. */
  batchLimit: 32,
  cacheTokens: 28_672,
  weightsMb: 16_000,
  // This is far more than a real model needs, so that short prompts move the memory bar.
  cacheMbPerToken: 2,
} as const;

/** A step prefills the prompts that just joined, then generates one token for every sequence. Twice the GPUs are less than twice as fast. */
export function stepMs(batchSize: number, prefillTokens: number, gpus = 1): number {
  return (6 + (8 * (batchSize - 1)) / (MODEL.batchLimit - 1) + prefillTokens * 0.04) / gpus ** 0.7;
}

const WORDS = 'this text comes from a simulated model and means nothing at all'.split(' ');

export function tokenText(index: number): string {
  return `${index === 0 ? '' : ' '}${WORDS[index % WORDS.length]}`;
}
