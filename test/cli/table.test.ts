import { expect, test } from 'vitest';
import { type Column, figure, labelled, table } from '../../src/ui/cli/output/table.js';
import { wrapCell } from '../../src/ui/cli/output/wrap.js';

const ROWS = [
  ['qwen-8b-7f3a', '1,200', '–', '41.2 ms', 'it died'],
  ['lr-grid-01bc', '7', '–', '2.41 s', ''],
];
const columns = (rank: number): Column<string[]>[] => [
  { title: 'session', cell: (row) => row[0] },
  figure('done', rank, (row) => row[1]),
  figure('KV', 1, (row) => row[2]),
  figure('p99', rank * 2, (row) => row[3]),
  { title: 'note', cell: (row) => row[4], wrapTo: 7 },
];
const lines = (width: number, rank = 2) => table(ROWS, columns(rank), { width }).split('\n');

test('a table without a limit has every column', () => {
  expect(table(ROWS, columns(2)).split('\n')).toEqual([
    'session        done  KV      p99  note',
    'qwen-8b-7f3a  1,200   –  41.2 ms  it died',
    'lr-grid-01bc      7   –   2.41 s',
  ]);
});

test('an empty column goes first and without a remark, and then the least important', () => {
  expect(lines(40)).toEqual([
    expect.stringMatching(/^session +done +p99 +note$/),
    expect.anything(),
    expect.anything(),
  ]);
  expect(lines(36)).toEqual([
    'session        done  note',
    'qwen-8b-7f3a  1,200  it died',
    'lr-grid-01bc      7',
    'Add "| cat" to see 1 more column.',
  ]);
});

test('columns that must be printed go on in a further block, and a last text goes under its row', () => {
  expect(lines(22, 0)).toEqual([
    ...['session        done', 'qwen-8b-7f3a  1,200', 'lr-grid-01bc      7', ''],
    ...['session           p99', 'qwen-8b-7f3a  41.2 ms', '  it died', 'lr-grid-01bc   2.41 s'],
  ]);
});

test('no width cuts a number or a session id', () => {
  for (let width = 1; width < 45; width++) expect(lines(width, 0).join('\n')).toMatch(/qwen-8b-7f3a +1,200.*41\.2 ms/s);
  expect(wrapCell('itl<60ms,ttft<1,400ms', 9)).toEqual(['itl<60ms,', 'ttft<', '1,400ms']);
});

test('a text wraps beside its label', () => {
  expect(labelled([['Tokens', "34,048 in, 34,048 out (the server's count)"]], 36)).toBe(
    "Tokens  34,048 in, 34,048 out (the\n        server's count)",
  );
});
