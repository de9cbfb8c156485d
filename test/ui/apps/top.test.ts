import { beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { openTop, type TopSource, type TopStart } from '../../../src/ui/apps/top.js';
import { SESSION, sampleMachine } from '../sample-machine.js';
import { advance, fakeTimers, MemoryTerminal, settle } from './memory-terminal.js';

beforeEach(fakeTimers);

/** The source only records what it is asked, so no signal is sent. */
async function open(perform: TopSource['perform'] = async () => 'Done.', start: TopStart = {}) {
  const terminal = new MemoryTerminal({ columns: 80, rows: 14 });
  const subscribe: TopSource['subscribe'] = (onView) => {
    onView(sampleMachine());
    return vi.fn();
  };
  const left = openTop({ subscribe, perform }, start, terminal);
  onTestFinished(() => terminal.lose(left));
  await settle();
  return { terminal, left };
}

test('a confirmed request is performed once, and its outcome is shown for a while', async () => {
  const perform = vi.fn().mockResolvedValueOnce('Paused 5100.').mockRejectedValueOnce(new Error('It has ended.'));
  const { terminal } = await open(perform);
  await terminal.type('Gp');
  expect(perform).not.toHaveBeenCalled();
  await terminal.type('yy');
  expect(perform.mock.calls).toMatchObject([[{ action: 'pause', process: { pid: 5100, start_ticks: 5000 } }]]);
  expect(terminal.screen).toContain('Paused 5100.');
  await advance(5000);
  expect(terminal.screen).not.toContain('Paused 5100.');
  await terminal.type('xy');
  expect(terminal.screen).toContain('It has ended.');
});

test('Enter on a session gives the terminal back, and top comes back as it was left', async () => {
  const { terminal, left } = await open();
  await terminal.type('s\r');
  const { exit, ui } = await left;
  expect([exit, terminal.restore.mock.calls]).toEqual([{ attach: SESSION.folder }, [[]]]);
  const again = await open(undefined, { ui, notice: { tone: 'done', text: 'It has completed.' } });
  expect(again.terminal.screen).toMatch(/sorted by GPU memory.*It has completed\./s);
});

test('top follows the size of the terminal', async () => {
  const { terminal } = await open();
  terminal.size = { columns: 40, rows: 10 };
  terminal.emit('resize');
  await settle();
  const rows = terminal.screen.split('\n');
  expect([rows.length, Math.max(...rows.map(({ length }) => length))]).toEqual([9, 40]);
});
