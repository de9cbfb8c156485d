// These tests end at the reducer's requests, so no signal is sent.
import { expect, test } from 'vitest';
import { reduceTop } from '../../../src/ui/reducers/top.js';
import { pressInTop, SESSION, sampleDetail, sampleMachine, sampleTop, topScreenOf } from '../sample-machine.js';

const TOP = sampleTop({}, 100, 14);
const [ON_WORKER, ON_OTHER_USER, ON_OWN] = ['G k k', 'G k', 'G'];
const ACTIONS = [
  ['p', 'pause'],
  ['r', 'resume'],
  ['i', 'interrupt'],
  ['x', 'kill'],
];

test.each(ACTIONS)("%s asks, and only then requests to %s the user's own process", (key, action) => {
  const asked = pressInTop(`${ON_OWN} ${key}`, TOP);
  expect(topScreenOf(asked).toLowerCase()).toMatch(
    new RegExp(`${action} process 5100 \\(.*tune.py.*\\?\ny yes  n no$`),
  );
  for (const keys of ['', 'n y', 'escape y', `${key} enter`]) expect(pressInTop(keys, asked).requests).toEqual([]);
  expect(pressInTop('k y y', asked).requests).toMatchObject([{ action, process: { pid: 5100, start_ticks: 5000 } }]);
});

test.each(ACTIONS)("%s refuses to %s another user's process", (key, action) => {
  expect(topScreenOf(TOP, ON_OTHER_USER)).not.toContain(`${key} ${action}`);
  const view = pressInTop(`${ON_OTHER_USER} ${key} y`, TOP);
  expect([view.requests, view.notice?.text]).toEqual([
    [],
    'Process 977 belongs to ana. benchtop signals only your own.',
  ]);
});

test('a process that cannot be identified is not signalled', () => {
  const view = pressInTop(`${ON_OWN} x y`, sampleTop({ processes: new Map() }));
  expect([view.requests, view.notice?.text]).toEqual([[], expect.stringContaining('cannot be identified')]);
});

test('a new process with the same PID inherits neither the cursor nor an open question', () => {
  const machine = sampleMachine({ processes: new Map([sampleDetail(5100, { start_ticks: 77_000 })]) });
  const replaced = (keys: string) => reduceTop(pressInTop(keys, TOP), { type: 'reading', machine });
  expect(pressInTop('x y', replaced(ON_OWN)).requests).toEqual([]);
  expect(pressInTop('y', replaced(`${ON_OWN} x`)).requests).toMatchObject([{ process: { start_ticks: 5000 } }]);
});

test("a session's worker is controlled through its session", () => {
  expect(topScreenOf(TOP, `${ON_WORKER} x`)).toContain('Kill worker w0 of qwen-8b-7f3a, with its process 41822');
  expect(pressInTop(`${ON_WORKER} x y`, TOP).requests).toMatchObject([
    {
      process: { pid: 41822, start_ticks: 9000 },
      session: { control: { verb: 'kill', worker: 'w0' }, folder: SESSION.folder },
    },
  ]);
});

test.each([
  ['x y', 'press Enter to attach'],
  ['tab x y', 'No process is selected.'],
])('"%s" acts on no process, and says why', (keys, reason) => {
  const view = pressInTop(keys, TOP);
  expect([view.requests, view.notice?.text]).toEqual([[], expect.stringContaining(reason)]);
});

test('a paused process says so, and the footer offers to resume it', () => {
  const processes = new Map([sampleDetail(5100, { state: 'T' })]);
  expect(topScreenOf(sampleTop({ processes }, 100, 14), ON_OWN)).toMatch(/> .* 5100 .*paused.*\nr resume/s);
});

test('pasted text answers no question, and is typed into the filter', () => {
  const paste = (keys: string, text: string) => reduceTop(pressInTop(keys, TOP), { type: 'paste', text });
  expect(paste(`${ON_OWN} x`, 'y').requests).toEqual([]);
  expect(paste('/', 'tune\nxy')).toMatchObject({ ui: { filter: 'tune', typing: false, question: null }, requests: [] });
});
