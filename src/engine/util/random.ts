/** Generates numbers in [0, 1) with sfc32. They depend only on the seed and the purpose. */
export function seededRandom(seed: number, purpose: string): () => number {
  const key = `${seed}/${purpose}`;
  let [a, b, c, counter] = [hash(key, 1), hash(key, 2), hash(key, 3), hash(key, 4)];
  return () => {
    const result = (a + b + counter) | 0;
    counter = (counter + 1) | 0;
    a = b ^ (b >>> 9);
    b = (c + (c << 3)) | 0;
    c = (((c << 21) | (c >>> 11)) + result) | 0;
    return (result >>> 0) / 2 ** 32;
  };
}

/** Every synthetic prompt needs a few of these, and SHA-256 took a tenth of the time of issuing one. */
function hash(key: string, lane: number): number {
  let state = Math.imul(lane, 0x9e3779b9);
  for (let index = 0; index <= key.length; index++) {
    state = Math.imul(state ^ (key.charCodeAt(index) || 0), 0x85ebca6b);
    state = Math.imul(state ^ (state >>> 15), 0xc2b2ae35);
    state ^= state >>> 13;
  }
  return state;
}
