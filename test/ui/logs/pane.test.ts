import { appendFileSync, mkdirSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import * as keys from '../../../src/ui/logs/actions.js';
import { firstShown } from '../../../src/ui/logs/state.js';
import { logFrame } from './log-frame.js';
import { numbered, Rig } from './rig.js';

const lines = (from: number) => [0, 1, 2, 3].map((index) => ` line ${from + index}`);

test('follows, holds its place while the log grows, and follows again', async () => {
  const rig = new Rig();
  await rig.shows('w0 has printed nothing yet.');
  expect(rig.act(keys.logTop)).toBe('The log is empty.');
  rig.print('w0', numbered(0, 10));
  await rig.shows(...lines(6));
  rig.act((view) => keys.scrollLog(view, 0));
  rig.print('w0', numbered(10, 100_000));
  await expect.poll(() => rig.screen() && rig.feed.data.rows.length).toBeGreaterThan(10);
  await rig.shows(...lines(6));
  rig.act(keys.logEnd);
  await rig.shows(...lines(99_996));
  expect(rig.feed.data.rows.length).toBeLessThan(1000);
});

test('pages through a whole log in both directions and misses no line', async () => {
  const rig = new Rig();
  rig.size = { columns: 30, rows: 101 };
  rig.print('w0', numbered(0, 6001));
  const showsFrom = (first: number) =>
    rig.shows(
      ...numbered(first, first + 101)
        .trimEnd()
        .split('\n')
        .map((line) => ` ${line}`),
    );
  const shownTexts = () => {
    const { state, data } = rig.view;
    const first = firstShown(state, data, 101);
    return data.rows.slice(first, first + 101).map(({ raw }) => raw.trim());
  };
  const page = async (first: number, direction: number) => {
    // A frame of this height is slow, so only every tenth page is rendered.
    if (first % 1000 === 900) await showsFrom(first);
    await expect.poll(shownTexts, { interval: 2 }).toEqual(
      numbered(first, first + 101)
        .trimEnd()
        .split('\n'),
    );
    const next = `line ${first + (direction < 0 ? -100 : 200)}`;
    await expect.poll(() => rig.feed.data.rows.some(({ raw }) => raw.trim() === next), { interval: 2 }).toBe(true);
    rig.act((view) => keys.scrollLog(view, direction * 100));
  };
  for (let first = 5900; first > 0; first -= 100) await page(first, -1);
  await rig.notes('at the start');
  expect(rig.act((view) => keys.scrollLog(view, -1))).toBe('This is the start of the log.');
  for (let first = 0; first < 5900; first += 100) await page(first, 1);
  await rig.notes('following');
});

test('marks stderr, which a half line of stdout does not swallow', async () => {
  const rig = new Rig();
  rig.print('w0', 'loading… ');
  rig.print('w0', 'a warning\n', 'stderr');
  await rig.shows(' loading…', '┃a warning');
  rig.print('w0', 'done\n');
  await rig.shows('┃a warning', ' loading… done');
});

test('nested bars stay two lines, however many blocks they fill, and below what is printed meanwhile', async () => {
  const rig = new Rig();
  rig.print('w0', 'start\n');
  rig.print('w0', '\repoch 1', 'stderr');
  rig.print('w0', 'loss 0.5\n');
  const steps = Array.from({ length: 30_000 }, (_, step) => `\n\rstep ${step} █▌\x1b[A`);
  rig.print('w0', steps.join(''), 'stderr');
  await rig.shows(' start', ' loss 0.5', '┃epoch 1', '┃step 29999 █▌');
  rig.print('w0', '\repoch 2\n\rstep 0\x1b[', 'stderr');
  await rig.shows(' start', ' loss 0.5', '┃epoch 2', '┃step 0');
  rig.print('w0', 'A\r\x1b[Kepoch 3', 'stderr');
  await rig.shows(' start', ' loss 0.5', '┃epoch 3', '┃step 0');
});

test('searches the whole log both ways, wraps, and says when nothing matches', async () => {
  const rig = new Rig();
  rig.size.rows = 3;
  rig.print(
    'w0',
    `${numbered(0, 5)}an \x1b[31mEr\x1b[0mror (1)\n${numbered(5, 60_000)}error (2)\n${numbered(60_000, 61_000)}`,
  );
  await rig.shows(...lines(60_997).slice(0, 3));
  expect(rig.act((view) => keys.nextMatch(view, 1))).toMatch(/no search yet/);
  rig.enter('search', 'error (');
  await rig.shows(' line 59999', '*error (2)', ' line 60000');
  expect(logFrame(rig.view)).toContain('\x1b[7merror (\x1b[27m');
  rig.act((view) => keys.nextMatch(view, -1));
  await rig.shows(' line 4', '*an Error (1)', ' line 5');
  rig.act((view) => keys.nextMatch(view, -1));
  await rig.notes('found "error (", wrapped');
  await rig.shows(' line 59999', '*error (2)', ' line 60000');
  rig.enter('search', 'ERROR');
  await rig.notes('no match for "ERROR"');
  await rig.shows(' line 59999', ' error (2)', ' line 60000');
});

test('a match beyond the right edge is brought into view, and sideways stops at the longest line', async () => {
  const rig = new Rig();
  rig.size.columns = 16;
  rig.print('w0', `${'.'.repeat(20)}needle\n`);
  await rig.shows(` ${'.'.repeat(14)}…`);
  rig.act((view) => keys.panLog(view, 1));
  await rig.shows(' .........needle');
  expect(rig.act((view) => keys.panLog(view, 1))).toBe('No line on the screen is longer.');
  rig.act(keys.undoLog);
  rig.enter('search', 'needle');
  await rig.shows('*.....needle');
});

test('a filter finds rare lines in the whole log, and follows', async () => {
  const rig = new Rig();
  rig.print('w0', numbered(0, 100_000));
  rig.enter('filter', '12345');
  await rig.shows(' line 12345');
  rig.print('w0', numbered(100_000, 120_000));
  await rig.shows(' line 12345', ' line 112345');
  rig.act(keys.undoLog);
  await rig.shows(...lines(119_996));
});

test('merges workers in the order of time, at the end, the start and a match', async () => {
  const rig = new Rig({ workers: 3 });
  for (let turn = 0; turn < 900; turn++) rig.print(`w${turn % 2}`, numbered(turn * 2, turn * 2 + 2));
  rig.act(keys.toggleMerged);
  await rig.shows('w0  line 1796', 'w0  line 1797', 'w1  line 1798', 'w1  line 1799');
  rig.enter('search', 'line 700');
  await rig.shows('w1  line 699', 'w0 *line 700', 'w0  line 701', 'w1  line 702');
  rig.act(keys.logTop);
  await rig.shows('w0  line 0', 'w0  line 1', 'w1  line 2', 'w1  line 3');
});

test("a worker's jobs run on as one log, in the order in which they printed", async () => {
  const rig = new Rig({ target: 'command' });
  rig.print('w0/10', 'no newline');
  rig.print('w0/9', 'first\n');
  rig.print('w0/11', 'beside it\n', 'stderr');
  rig.print('w0/9', 'second\n');
  await rig.shows('#10  no newline', ' #9  first', '#11 ┃beside it', ' #9  second');
});

test.each([
  ['is lost', rmSync, ' '],
  ['is cut short', (path: string) => truncateSync(path, 50), '┃'],
  [
    'ends in zeros',
    (path: string) => {
      truncateSync(path, 32);
      truncateSync(path, 4096);
    },
    '┃',
  ],
])('an index that %s costs only the marks', async (_, damage, mark) => {
  const [resident, jobs] = [new Rig(), new Rig({ target: 'command', state: 'interrupted' })];
  for (const [rig, logs] of [[resident, ['w0', 'w0', 'w0']] as const, [jobs, ['w0/1', 'w0/1', 'w0/2']] as const]) {
    for (const [index, log] of logs.entries()) rig.print(log, `line ${index}\n`, 'stderr');
    damage(join(rig.logs, 'w0.index'));
  }
  resident.snapshot.state = 'interrupted';
  await resident.shows(`${mark}line 0`, ' line 1', ' line 2');
  await jobs.shows(`#1 ${mark}line 0`, '#1  line 1', '#2  line 2');
});

test('a live log goes on when its index stands still', async () => {
  const rig = new Rig();
  rig.print('w0', 'marked\n', 'stderr');
  appendFileSync(join(rig.logs, 'w0.log'), 'unmarked\n');
  await rig.shows('┃marked', ' unmarked');
});

test('says why there is nothing to show', async () => {
  const [remote, broken] = [new Rig({ remote: true }), new Rig()];
  remote.size.columns = 80;
  await remote.shows('w0 is a server that benchtop did not start, so it has no log here.');
  mkdirSync(join(broken.logs, 'w0.log'));
  await broken.shows('The log of w0 cannot be read: it is not a regular file.');
  expect(broken.act(keys.openSearch)).toMatch(/cannot be read/);
});
