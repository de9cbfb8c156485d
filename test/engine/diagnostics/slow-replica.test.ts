import { expect, test } from 'vitest';
import { seededRandom } from '../../../src/engine/util/random.js';
import { type Act, play } from './story.js';

function warningOf(act: Act) {
  return play([act], { gpus: [[], [], []] }).warnings.find(({ code }) => code === 'slow_replica')?.message;
}

/** Three workers take turns, and w2's requests differ as told. */
function withThird(third: Act['sample'], act: Act = {}): Act {
  return { ...act, sample: (index) => ({ worker: `w${index % 3}`, ...(index % 3 === 2 && third) }) };
}

test('a replica that takes twice as long is named', () => {
  expect(warningOf(withThird({ slowerMs: 200 }))).toContain('w2 was 2 times as slow over 66 requests');
});

test.each<[string, Act]>([
  ['a small difference', withThird({ slowerMs: 60 })],
  ['few requests', withThird({ slowerMs: 200 }, { samples: 45 })],
  ['a few milliseconds', withThird({ slowerMs: 10 }, { latencyMs: 5 })],
  ['longer replies', withThird({ slowerMs: 200, output_tokens: 20 })],
  ['longer prompts', withThird({ slowerMs: 200, input_tokens: 2000 })],
  ['a pause', withThird({ slowerMs: 200, disturbed: true })],
])('%s is no slow replica', (_, act) => {
  expect(warningOf(act)).toBeUndefined();
});

test('latencies that vary a hundredfold on equal replicas raise no alarm', () => {
  const random = seededRandom(1, 'noise');
  const sample: Act['sample'] = (index) => ({ worker: `w${index % 3}`, slowerMs: 100 * 100 ** random() });
  const alarms = Array.from({ length: 200 }, () => warningOf({ samples: 60, latencyMs: 0, sample }));
  expect(alarms.filter(Boolean)).toEqual([]);
});
