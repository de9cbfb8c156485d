import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import { press, screenOf } from '../driver.js';
import { jobsOn, SWEEP, sized } from '../sample-view.js';

const SEARCH = { level: null, step: { number: 4, of: 7, searching: true } };
const sweep = (changes: Partial<Snapshot> = {}) =>
  sized(80, 24, { ...SWEEP, ...changes }, { browse: changes.state === 'interrupted' });

test.each([
  ['concurrency', 1, '+ + + + = +', 12],
  ['concurrency', 50, '-', 48],
  ['concurrency', 50, '+', 64],
  ['rate', 0.5, '+ +', 1],
  ['rate', 1, '- - -', 0.3],
  ['rate', 40, '+ + + -', 70],
] as const)('%s %d, then %s, is %d at once', (knob, value, keys, wanted) => {
  const { view, effects } = press(keys, sweep({ level: { knob, value } }));
  expect([view.wantedLoad, effects]).toEqual([{ knob, value: wanted, step: '0.5' }, []]);
  expect(screenOf(view)).toContain(`→ ${knob} ${wanted}`);
});

test.each<[Partial<Snapshot>, string, string, string]>([
  [SEARCH, '+', '--find-max chooses', '+/- load'],
  [{ level: null, step: null }, '-', 'no rate or concurrency', '+/- load'],
  [{ step: null }, '>', 'Only a --sweep', '> skip'],
  [{ warmup: { issued: 1, planned: 9 } }, '>', 'warm-up', '> skip'],
  [{ state: 'draining' }, '+', 'no more requests', '+/- load'],
  [{ state: 'interrupted' }, '+', 'has ended', '+/- load'],
])('a key that cannot act says why and is not offered: %j %s', (changes, key, reason, hint) => {
  expect(press(key, sweep(changes)).effects).toEqual([expect.stringContaining(reason)]);
  expect(screenOf(sweep(changes))).not.toContain(hint);
  expect(screenOf(sweep())).toContain(hint);
});

test('the load has a lowest value', () => {
  const { effects } = press('- -', sweep({ level: { knob: 'concurrency', value: 2 } }));
  expect(effects).toEqual(['The lowest load that - can set is concurrency 1.']);
});

test('a skip asks, and its answer does not hit the next step', () => {
  expect(press('> n > y', sweep()).effects).toEqual([{ verb: 'skip' }]);
  const next = { ...sweep({ step: { number: 6, of: 6, searching: false } }), ui: press('>', sweep()).view.ui };
  expect(screenOf(next)).toContain('That stage has already ended');
  expect(press('y', next).effects).toEqual([]);
});

test('a skip names the load', () => {
  const course = { level: { knob: 'rate', value: 40 }, step: { number: 1, of: 3, searching: false } } as const;
  expect(screenOf(sized(80, 24, course), '>')).toContain('Skip the rest of stage 0 (rate 40/s)?');
});

test('+ asks before it puts a second job on a busy GPU', () => {
  const view = sized(80, 24, jobsOn(2));
  expect(screenOf(view, '+')).toMatch(/Run 3 jobs at once on 2 workers\?.*busy worker's GPU.*y yes {2}n no$/s);
  const wanted = (keys: string) => press(keys, view).view.wantedLoad?.value;
  expect(['+', '+ n', '+ y', '+ y +', '+ y + y'].map(wanted)).toEqual([undefined, undefined, 3, 3, 4]);
});

test('the load of jobs changes without a question while each job has a worker of its own', () => {
  const wanted = (keys: string) => press(keys, sized(80, 24, jobsOn(3))).view.wantedLoad?.value;
  expect(['-', '- - +', '- +'].map(wanted)).toEqual([2, 2, 3]);
});
