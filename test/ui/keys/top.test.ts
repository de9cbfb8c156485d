import { expect, test } from 'vitest';
import { TOP_BINDINGS } from '../../../src/ui/keys/top/bindings.js';
import { reduceTop } from '../../../src/ui/reducers/top.js';
import { labelOf } from '../../../src/ui/state/binding.js';
import type { TopView } from '../../../src/ui/state/top.js';
import { pressInTop, SESSION, sampleMachine, sampleTop, topScreenOf } from '../sample-machine.js';

/** It is too short for the charts, which makes its frames cheap. */
const TOP = sampleTop({}, 80, 14);

const cursorsAfter = (keys: string, view: TopView = TOP) => topScreenOf(view, keys).match(/^>.*/gm) ?? [];
const pidsIn = (screen: string) => [...screen.matchAll(/^[> ] +\d +(\d+) (?:me|ana) /gm)].map(([, pid]) => Number(pid));

test.each([
  ['', 'qwen-8b-7f3a  RUNNING'],
  ['down', '0 H100'],
  ['j j j j', ' 977 '],
  ['G j', ' 5100 '],
  ['G g k', 'RUNNING'],
  ['tab tab', ' 41822 '],
  ['shift-tab shift-tab', '0 H100'],
])('after "%s" the one cursor is on the row with "%s"', (keys, row) => {
  expect(cursorsAfter(keys)).toEqual([expect.stringContaining(row)]);
});

test('the cursor stays on its process when the order changes, and on no other once that has gone', () => {
  expect(cursorsAfter('G S')).toEqual([expect.stringContaining(' 5100 ')]);
  const machine = sampleMachine({ gpus: TOP.machine.gpus.slice(0, 1) });
  const gone = reduceTop(pressInTop('G', TOP), { type: 'reading', machine });
  expect(cursorsAfter('', gone)).toEqual([]);
  expect(cursorsAfter('k', gone)).toEqual([expect.stringContaining(' 977 ')]);
});

test.each([
  ['S', 'GPU, reversed', [5100, 41_822, 977]],
  ['s', 'GPU memory', [41_822, 5100, 977]],
  ['s s', 'CPU', [977, 5100, 41_822]],
  ['s s S', 'CPU, reversed', [41_822, 5100, 977]],
  ['s s S s', 'RAM', [5100, 977, 41_822]],
  ['s s s s', 'age', [977, 5100, 41_822]],
  ['s s s s s', 'user', [977, 41_822, 5100]],
  ['s s s s s s', 'PID', [977, 5100, 41_822]],
])('"%s" sorts the processes by %s', (keys, order, pids) => {
  const screen = topScreenOf(TOP, keys);
  expect(screen).toContain(`sorted by ${order} `);
  expect(pidsIn(screen)).toEqual(pids);
});

test.each([
  ['/ t u n e', [5100]],
  ['/ a n a enter', [977]],
  ['/ 9 7 x backspace enter', [977]],
  ['/ q w e n enter', [41_822]],
  ['u', [41_822, 5100]],
  ['u / p y enter', [5100]],
  ['u u', [41_822, 977, 5100]],
  ['/ a n a escape', [41_822, 977, 5100]],
  ['u / p y enter escape', [41_822, 977, 5100]],
])('"%s" leaves the processes %j', (keys, pids) => {
  expect(pidsIn(topScreenOf(TOP, keys))).toEqual(pids);
});

test('a filter is named, takes the cursor to its first process, and says when none passes', () => {
  expect(topScreenOf(TOP, '/ a n a enter')).toMatch(/only "ana".*\n> +0 +977 /s);
  expect(topScreenOf(TOP, '/ z z enter')).toContain('No process passes the filter.');
});

test('no key is bound twice, and the help has every one until Esc closes it', () => {
  const keys = TOP_BINDINGS.flatMap((binding) => binding.keys);
  expect(new Set(keys).size).toBe(keys.length);
  const help = topScreenOf(sampleTop({}, 79, 40), '?').replace(/\s+/g, ' ');
  for (const binding of TOP_BINDINGS) expect(help).toContain(`${labelOf(binding)} ${binding.help}`);
  expect(topScreenOf(TOP, '?')).not.toContain('Leave');
  expect(topScreenOf(TOP, '? G')).toContain('Leave');
  expect(topScreenOf(TOP, '? escape')).toBe(topScreenOf(TOP));
});

test("Enter shows a process's age, use and arguments, or a GPU's figures, each with the GPU's history", () => {
  expect(topScreenOf(sampleTop(), 'G enter')).toMatch(
    /Process 5100.*me \(yours\).*age 10m00s.*RAM 8.00 GiB.*CPU 99%.*\/opt\/env\/bin\/python tune.py --name 'run one'.*GPU 1.*⣿/s,
  );
  expect(topScreenOf(sampleTop(), 'tab enter')).toMatch(/━ GPU 0.*NVIDIA H100.*412 of 700 W.*⣿/s);
});

test('Enter on a session leaves to attach to it', () => {
  expect(pressInTop('enter').exit).toEqual({ attach: SESSION.folder });
  expect(pressInTop('G enter').exit).toBeNull();
});
