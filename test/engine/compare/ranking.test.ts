import { expect, test } from 'vitest';
import { differingWords } from '../../../src/engine/compare/command-words.js';
import { compareAll } from '../../../src/engine/compare/compare-all.js';
import { compareRuns } from '../../../src/engine/compare/compare-runs.js';
import type { RankedComparison } from '../../../src/engine/compare/comparison.js';
import { rankRuns } from '../../../src/engine/compare/rank-runs.js';
import type { ComparedRun } from '../../../src/engine/compare/run.js';
import type { Report } from '../../../src/engine/protocol/report.js';
import { comparisonMarkdown } from '../../../src/ui/cli/output/compare/pair-markdown.js';
import { comparisonTable } from '../../../src/ui/cli/output/compare/pair-table.js';
import { rankedMarkdown } from '../../../src/ui/cli/output/compare/ranking-markdown.js';
import { rankedTable } from '../../../src/ui/cli/output/compare/ranking-table.js';
import { CLOSED, levelOf, poisson, simulate, staged } from './queue.js';

const level = (seed: number, slowdown: number) => levelOf(CLOSED, simulate(CLOSED, seed, { slowdown }));
const [USUAL, AGAIN, FAST, SLOW] = [level(1, 1), level(2, 1), level(3, 0.7), level(4, 1.3)];

function session(name: string, own = USUAL, flags = '', report: Partial<Report> = {}, workers = 1) {
  return staged([own], { session: name, ...report }, { setup: { command: `vllm serve m --port … ${flags}`, workers } });
}

function ranked(baseline: ComparedRun, ...others: ComparedRun[]): RankedComparison {
  return compareAll(baseline, others, { fail_on: 0.1, limits: [] });
}

/** Each configuration is a value of `seqs` with its level, or `null` if it failed. The first is the winner. */
function grid(...listed: [string, typeof USUAL | null][]) {
  const configs = listed.map(([seqs, own], config) => ({
    config,
    params: { seqs },
    outcome: own ? 'completed' : 'failed',
    max_load: null,
  }));
  const levels = listed.flatMap(([, own], config) => (own ? { ...own, config, stages: [config] } : []));
  return staged(levels, {
    session: listed.map(([seqs]) => seqs).join(),
    configs,
    best: { config: 0, stage: 0 },
  } as never);
}

test.each([
  [
    ['s --seqs 64 --tp 2', 's --seqs 256 --tp 2 --eager'],
    ['--seqs 64', '--seqs 256 --eager'],
  ],
  [
    ['s a --n=1 x', 's b --n=2 x', 's a --n=1 x'],
    ['a --n=1', 'b --n=2', 'a --n=1'],
  ],
  [
    ["sh -c 'serve --seed -1 m'", "sh -c 'serve --seed -2 m'"],
    ['--seed -1', '--seed -2'],
  ],
  [
    ['s -v', 's -v -v', null],
    [null, '-v', null],
  ],
  [
    ['cp a b', 'cp b a'],
    ['cp a b', 'cp b a'],
  ],
  [
    ['s --tp 2', null],
    ['s --tp 2', null],
  ],
])('the commands %j differ in %j', (commands, words) => {
  expect(differingWords(commands)).toEqual(words);
});

test('two sessions show the differing words, and their JSON also keeps the whole commands', () => {
  const comparison = compareRuns(session('a', USUAL, '--tp 1'), session('b', AGAIN, '--tp 2'), null);
  expect(comparisonTable(comparison)).toMatch(/^command +--tp 1 +--tp 2$/m);
  expect(comparison.settings[0]?.b).toBe('vllm serve m --port … --tp 2');
});

test('sessions are ranked per worker, fit 80 columns, and are each gated against the baseline', () => {
  const result = ranked(
    session('base-1f2e', USUAL, '--max-num-seqs 64'),
    session('same-77aa', AGAIN, '--max-num-seqs 65'),
    session('fast-0b1c', FAST, '--max-num-seqs 256'),
    session('slow-9d3e', SLOW, '--max-num-seqs 16'),
    session('pair-5c6d', FAST, '--max-num-seqs 64', {}, 2),
  );
  expect(rankedTable(result, 80)).toMatchInlineSnapshot(`
    "Ranked by samples/s per worker, at concurrency 16
    #  session    per worker  change  verdict    TTFT p50  differs in
    1  fast-0b1c         147  +43.9%  better      61.9 ms  --max-num-seqs 256
    2  base-1f2e         102          baseline    89.3 ms  --max-num-seqs 64;
                                                           workers 1
    3  same-77aa         100   -1.4%  not clear   90.4 ms  --max-num-seqs 65
    4  slow-9d3e        80.3  -21.2%  worse        114 ms  --max-num-seqs 16
    5  pair-5c6d        73.3  -28.0%  worse       61.9 ms  --max-num-seqs 64;
                                                           workers 2
    Add "| cat" to see 3 more columns.

    Best: fast-0b1c. It is 43.9% ahead of base-1f2e.

    Gate at 10%: FAILED for 1 of 4 sessions
    same-77aa: passed, no loss shown
      At concurrency 16, not judged for lack of an interval: TTFT p99, TPOT p99,
        ITL p99, latency p99.
    fast-0b1c: passed, no loss shown
      At concurrency 16, not judged for lack of an interval: TTFT p99, TPOT p99,
        ITL p99, latency p99.
    slow-9d3e: FAILED
      At concurrency 16, a one-sided test shows that this session is worse by more
        than 10%: samples/s, output tokens/s, goodput/s, TTFT mean, TTFT p50, TPOT
        mean, TPOT p50, ITL mean, ITL p50, latency mean, latency p50.
    pair-5c6d: passed, no loss shown
      At concurrency 16, not judged for lack of an interval: TTFT p99, TPOT p99,
        ITL p99, latency p99."
  `);
  expect(result.gate?.passed).toBe(false);
});

test('a ranking calls no session A or B, and keeps the advice at the end of a long warning', () => {
  const message = `${'The server was slow. '.repeat(15)}Raise --parallel.`;
  const broken = session('b', SLOW, '', {
    outcome: 'interrupted',
    simulated: false,
    warnings: [{ code: 'x', message }],
  });
  const result = ranked(session('a'), broken, session('a', AGAIN));
  for (const text of [rankedTable(result, 200), rankedMarkdown(result), JSON.stringify(result.gate)]) {
    expect(text).toContain('This session ended as interrupted.');
    expect(text).not.toMatch(/\bB\b|\bA (?!simulated run)|\bA's/);
  }
  expect(rankedMarkdown(result)).toContain('The baseline is simulated and this session is real');
  expect(rankedMarkdown(result)).toContain(message);
});

test('goodput ranks only under one SLO, and a session that missed it or broke off cannot win', () => {
  const slo = (bound: string, met = true) => ({ slo: { bounds: [bound], met } }) as Partial<Report>;
  const base = session('a', USUAL, '', slo('latency<250ms'));
  const missed = session('b', FAST, '', slo('latency<250ms', false));
  const broken = session('c', FAST, '', { ...slo('latency<250ms'), outcome: 'interrupted' });
  const same = rankRuns([base, missed, broken]);
  expect([same.ranked_by, ...same.sessions.map(({ rank, verdict }) => `${rank} ${verdict}`)]).toEqual([
    'goodput_per_s',
    '1 baseline',
    '2 worse',
    'null not_comparable',
  ]);
  const mixed = [base, session('d', FAST, '', slo('ttft<1ms', false))];
  expect(rankRuns(mixed)).toMatchObject({
    ranked_by: 'samples_per_s',
    best: { session: 1 },
    warnings: [{ code: 'slos_differ' }],
  });
  expect(() => rankRuns(mixed, 'goodput_per_s')).toThrow('the same --slo');
  expect(() => rankRuns(mixed, 'cost')).toThrow('needs a run with --gpu-price');
  expect(
    rankRuns([base, session('e', { ...FAST, load: poisson(9) }, '', slo('latency<250ms'))], 'ttft_ms.p95'),
  ).toMatchObject({
    best: { session: 1, clear: true },
    warnings: [{ code: 'loads_differ' }],
  });
});

test('two grids are compared by configuration, and a grid meets any other session with its winner', () => {
  const before = grid(['32', FAST], ['4', SLOW], ['8', USUAL]);
  const { stages, gate } = compareRuns(before, grid(['4', SLOW], ['8', null], ['32', FAST]), 0.05);
  expect(stages.map(({ a, b, figures }) => [a?.params?.seqs, b?.stages, figures[0]?.change])).toEqual([
    ['32', [2], 0],
    ['4', [0], 0],
    ['8', undefined, undefined],
  ]);
  expect(gate?.reasons).toEqual(['B failed with seqs=8.']);
  for (const other of [session('b', FAST), grid(['64', FAST], ['2', SLOW])]) {
    const { stages, warnings } = compareRuns(before, other, null);
    expect(stages.map(({ figures }) => figures[0]?.change)).toEqual([0]);
    expect(warnings[0]?.message).toContain('A is a grid, so only its winner is compared: seqs=32.');
  }
});

test('a ramp is another workload than a steady load or a longer ramp', () => {
  const ramp = (duration_ms: number) =>
    ({ ...session(`${duration_ms}`), ramp: { knob: 'rate', from: 1, to: 9, duration_ms } }) as const;
  const warned = (b: ComparedRun) =>
    compareRuns({ ...ramp(1), report: session('a').report }, b, null).warnings.map(({ message }) => message);
  expect(warned(ramp(1))).toEqual([]);
  expect(warned(ramp(2))).toEqual([expect.stringContaining('differ in the range or duration of --ramp,')]);
  expect(warned({ ...ramp(2), ramp: null })).toEqual([expect.stringContaining('differ in --ramp,')]);
});

test("users' text stays text in a ranking and in the names of configurations", () => {
  const hostile = ranked(session('a'), session('@b\u001b[2J', SLOW, "--x 'p|<i>'"), grid(['*@c*', FAST], ['d', SLOW]));
  expect(rankedTable(hostile, 80)).not.toContain('\u001b');
  const markdown = rankedMarkdown(hostile);
  expect(markdown).toContain('| <code>&#45;&#45;x p&#124;&#60;i&#62;</code> |');
  const grids = comparisonMarkdown(compareRuns(grid(['*@c*', FAST], ['@d', FAST]), grid(['*@c*', SLOW]), 0.05));
  expect(grids).toContain('- B did not run with `seqs=@d`.');
  expect((markdown + grids).replace(/`[^`]*`/g, '')).not.toContain('@');
});
