import { expect, test } from 'vitest';
import type { SecondStats } from '../../../../src/engine/protocol/events.js';
import { gridRecord, type Step, THREE } from './grid-record.js';
import { pageOf, START_MS } from './record.js';

/** The text of each row or tile in one section, with a bar between its parts. */
function rowsIn(source: string, title: string, row = /<tr>(.*?)<\/tr>/gs) {
  const [section = ''] = source.slice(source.indexOf(`<h2>${title}</h2>`)).split('</section>');
  return [...section.matchAll(row)].map(([, cells]) =>
    cells
      .split(/<[^>]*>/)
      .map((text) => text.trim())
      .filter(Boolean)
      .join(' | '),
  );
}

test('a grid opens with its winner, ranking and frontier, and pools no configurations', async () => {
  const { source, headings, charts } = await pageOf(gridRecord(THREE));
  expect(headings.slice(0, 2)).toEqual(['Best configuration', 'SLO met by the winner in 2 of 2 stages']);
  expect(source).toContain('<pre class="command">serve --seqs 16</pre>');
  expect(rowsIn(source, 'Ranking').slice(1)).toEqual([
    '1 | #2 | 16 | SLO met | 5.00 | concurrency 8 | 40.0 | 55.0 | 10.0 | 1.5 s',
    '2 | #0 | 4 | SLO met | 1.00 | concurrency 1 | 100 | 11.0 | 50.0 | 1.5 s',
    '– | #1 | 0 | failed | Out of memory',
  ]);
  expect(charts['Output tokens/s per user and per GPU']).toMatchObject({
    winningStage: 3,
    frontiers: { overall: [3, 1, 2], withinSlo: [3, 2] },
    series: [
      {
        label: '#2 seqs=16',
        points: [
          [125, 11, 2, 'concurrency 1', false],
          [40, 55, 3, 'concurrency 8', false],
        ],
      },
      {
        label: '#0 seqs=4',
        points: [
          [100, 11, 0, 'concurrency 1', false],
          [50, 22, 1, 'concurrency 8', true],
        ],
      },
    ],
  });
  expect(rowsIn(source, 'The winner', /class="tile">(.*?)<\/div>/g).slice(2, 9)).toEqual([
    'Output tokens/s | 110',
    'Input tokens/s | 220',
    'Tokens/s per user | 40 | output, 1 / TPOT p50',
    'Tokens/s per GPU | 55 | output, over 2 GPUs',
    'Cost/1M output tokens | 10.0 | 2 GPUs at 1.98 an hour',
    'Cost/1M tokens | 3.33 | input and output together',
    'TTFT p50 | 200 ms | p99 200 ms',
  ]);
  expect(rowsIn(source, 'Efficiency').slice(1, 5)).toEqual([
    '#2 seqs=16',
    '2 | concurrency 1 | 2 | 125 | 11.0 | 44.0 | 50.0 | 16.7',
    '3 | concurrency 8 | 2 | 40.0 | 55.0 | 220 | 10.0 | 3.33',
    '#0 seqs=4',
  ]);
  expect(charts['TTFT p99']).toMatchObject({
    limits: [{ at: 300, label: 'SLO ttft&lt;300ms' }],
    series: [
      {
        colour: 'blue',
        points: [
          { x: 22, y: 50 },
          { x: 110, y: 200 },
        ],
      },
      {
        colour: 'amber',
        points: [
          { x: 22, y: 100 },
          { x: 44, y: 500, missed: true },
        ],
      },
    ],
  });
  expect(charts.TTFT.series).toMatchObject([
    { label: '#2 seqs=16, concurrency 8' },
    { label: '#0 seqs=4, concurrency 1' },
  ]);
});

test('the timeline marks the configurations, has p99 and the SLO, and leaves out a second that two of them share', async () => {
  const stats = (atS: number, more: Partial<SecondStats>) => ({
    type: 'second' as const,
    atMs: START_MS + 1000 * atS,
    stats: { samples_per_s: 1, in_flight: 1, client_busy_percent: 1, client_delay_ms: 1, ...more } as SecondStats,
  });
  const observations = [3, 4, 23, 24].map((atS) => stats(atS, { ttft_ms: 10 * atS, ttft_p99_ms: 11 * atS }));
  const { charts, overlay } = await pageOf({ ...gridRecord(THREE), observations });
  const { series, limits, y } = charts['TTFT over time'];
  expect(
    series.map(({ label, values }: { label: string; values: number[] }) => [label, ...values.filter(Boolean)]),
  ).toEqual([
    ['p99', 33, 44, 264],
    ['p50', 30, 40, 240],
  ]);
  expect([limits[0].at, y.range]).toEqual([300, [0, 330]]);
  expect(overlay.bands).toMatchObject([
    { from: 0, to: 10, label: '#0 seqs=4' },
    { from: 10, to: 20, label: '#1 seqs=0' },
    { from: 20, to: 30, label: '#2 seqs=16' },
  ]);
});

test('a grid in which nothing started says so, with each cause', async () => {
  const { headings, source } = await pageOf(
    gridRecord([
      ['1', 'No model'],
      ['2', 'No memory'],
    ]),
  );
  expect(headings).toEqual(['No winner', 'Ranking']);
  expect(rowsIn(source, 'Ranking').slice(1)).toEqual(['#0 | 1 | failed | No model', '#1 | 2 | failed | No memory']);
});

test('200 configurations are all ranked and on the frontier chart, in a small page with six curves', async () => {
  const steps = (seqs: number): Step[] => [
    [1, 2, 50, 8 + seqs],
    [8, 3, 200, 9 + seqs],
  ];
  const { source, charts } = await pageOf(
    gridRecord(Array.from({ length: 200 }, (_, seqs) => [`${seqs}`, steps(seqs / 4)])),
  );
  expect(rowsIn(source, 'Ranking')).toHaveLength(201);
  expect(charts['Output tokens/s per user and per GPU'].series).toHaveLength(200);
  expect(charts['TTFT p99'].series).toHaveLength(6);
  expect(source).toContain('Only the best 6 of 200 ranked configurations are drawn.');
  expect(source.length).toBeLessThan(450_000);
});
