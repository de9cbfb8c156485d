import { expect, test } from 'vitest';
import type { Settings } from '../../../src/engine/plan/options.js';
import { prepare } from '../../../src/engine/plan/plan.js';
import { sloBounds } from '../../../src/engine/plan/slo-and-step-schemas.js';
import { read } from '../../../src/engine/util/schemas.js';

const ROWS = Array.from({ length: 101 }, (_, id) => ({ prompt: 'a', id, kind: id % 2 ? 'chat' : 'batch' }));
const slo = (text: string) => read(sloBounds, text);

function plan(settings: Settings, rows: object[] | null = ROWS) {
  const records = rows?.map((value, line) => ({ value, line, words: () => ({}) }));
  const launch = { settings: { url: ['http://127.0.0.1:1'], ...settings }, label: null, simulated: false };
  return prepare(launch, () => Promise.reject(new Error('No GPUs are needed.')), { records });
}

test.each<[Settings, RegExp, null?]>([
  [{ 'group-by': 'kind', slo: slo('chta:ttft<1s') }, /does not exist. Did you mean chat.*batch, chat/s],
  [{ 'group-by': 'worker', slo: slo('w1:ttft<1s') }, /"w1", which does not exist/],
  [{ slo: slo('chat:ttft<1s') }, /there are no groups/],
  [{ 'group-by': 'id' }, /more than 100 different values/],
  [{ 'group-by': 'tier' }, /no values in a column "tier".*prompt, id, kind/],
  [{ 'group-by': 'kind' }, /there is no dataset/, null],
  [{ 'group-by': 'turn' }, /needs conversations/],
  [{ turns: [2, 3], slo: slo('2:ttft<1s,3:ttft<1s') }, /"3", which does not exist.*: 0, 1, 2$/s, null],
  [{ model: '{row.model}' }, /no value for \{row.model\}/],
  [{ model: '{row.model}' }, /there is no dataset/, null],
  [{ model: '{row.kind}', url: undefined, command: ['true', '{port}', '{model}'] }, /cannot fill \{model\}/],
])('%j is refused before the start', async (settings, message, rows) => {
  await expect(plan(settings, rows)).rejects.toThrow(message);
});

test("a group's name keeps its case, spaces and colons", () => {
  expect(slo('Tier 1:a : TTFT.p99 < 1s')).toMatchObject([{ group: 'Tier 1:a', text: 'Tier 1:a:ttft.p99<1s' }]);
  expect(slo(':ttft<1s')).toBeUndefined();
});
