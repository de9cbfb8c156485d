import { expect, test } from 'vitest';
import { InFlightMap } from '../../../src/engine/util/in-flight-map.js';
import { seededRandom } from '../../../src/engine/util/random.js';

test('it holds the same entries as a Map, in the same order', () => {
  const random = seededRandom(1, 'test');
  const [map, plain] = [new InFlightMap<object>(), new Map<number, object>()];
  for (let step = 0; step < 1000; step++) {
    const sample = Math.floor(random() * 20) - 5;
    const adds = random() < 0.5;
    for (const each of [map, plain]) {
      if (adds) each.set(sample, { step });
      else each.delete(sample);
    }
    const [found, expected] = [map, plain].map((each) => ({
      size: each.size,
      has: each.has(sample),
      value: each.get(sample),
      lists: [[...each], [...each.keys()], [...each.values()]],
    }));
    expect(found).toEqual(expected);
  }
});
