import { expect, test } from 'vitest';
import { compareRuns } from '../../../src/engine/compare/compare-runs.js';
import { parseLimits } from '../../../src/engine/compare/limits.js';
import type { ComparedRun } from '../../../src/engine/compare/run.js';
import type { SampleRecord } from '../../../src/engine/store/sample-reader.js';
import { comparisonTable } from '../../../src/ui/cli/output/compare/pair-table.js';
import { CLOSED, levelOf, run, saved, simulate, staged } from './queue.js';

function session(seed: number, options = {}, change = (sample: SampleRecord) => sample) {
  return staged([levelOf(CLOSED, simulate(CLOSED, seed, { count: 600, ...options }).map(change))]);
}

const [A, SLOW] = [session(1), session(3, { slowdown: 1.3 })];

function compared(a: ComparedRun, b: ComparedRun, written: string) {
  const { fail_on, limits } = parseLimits([written]);
  return compareRuns(a, b, fail_on, limits);
}

function judged(a: ComparedRun, b: ComparedRun, written: string) {
  const { gate } = compared(a, b, written);
  return `${gate?.verdict}: ${gate?.reasons.join(' ')}`;
}

test('limits are read in their usual spellings, beside one share for the other metrics', () => {
  expect(parseLimits([' TTFT.p95 >= +10 %,throughput<-0.05', '20%,e2e>150%,error-rate>1%'])).toEqual({
    fail_on: 0.2,
    limits: [
      { figure: 'ttft_ms.p95', limit: 0.1, text: 'ttft.p95>10%' },
      { figure: 'samples_per_s', limit: 0.05, text: 'throughput<-5%' },
      { figure: 'latency_ms.p50', limit: 1.5, text: 'e2e>150%' },
      { figure: 'error_rate', limit: 0.01, text: 'error-rate>1%' },
    ],
  });
});

test.each([
  ['throughput>5%', "worse when it falls.\nWrite: --fail-on 'throughput<-5%'"],
  ['throughput<5%', "--fail-on 'throughput<-5%'"],
  ['ttft.p90<-7%', "worse when it rises.\nWrite: --fail-on 'ttft.p90>7%'"],
  ['ttft.p50', 'has no limit. Without quotes, the shell takes > and < as redirections'],
  ['ttft>200ms', 'An absolute bound belongs in --slo.'],
  ['ttft>10', 'in percent'],
  ['goodput<-100%', 'could never be broken'],
  ['througput<-5%', 'knows no metric "througput". Did you mean throughput?'],
  ['ttft.p75>5%', 'with .mean, .p50, .p90, .p95 or .p99.'],
  ['ttft>5%,ttft.p50>9%', 'a second limit'],
  ['5%,6%', 'more than one limit for all metrics'],
  ['', 'such as 5% or 0.05, not ""'],
])('--fail-on "%s" is refused', (written, message) => {
  expect(() => parseLimits([written])).toThrow(message);
});

test('only the named metrics are judged, each by its own limit, and a share covers the others', () => {
  expect(judged(A, SLOW, 'latency.p90>10%,throughput<-50%')).toMatch(
    /^failed: At concurrency 16, latency p90 is [\d.]+% worse, which clearly breaks the limit latency.p90>10%.$/,
  );
  expect(judged(A, SLOW, 'latency.p90>50%')).toMatch(/^worse: .* does not clearly break the limit latency.p90>50%.$/);
  expect(judged(SLOW, A, 'latency.p90>0%,input-tokens<-0%')).toBe('no_loss_shown: ');
  expect(judged(A, SLOW, '10%,throughput<-50%')).toMatch(/^failed: .* more than 10%: output tokens\/s, /);
});

test('a p90, a p95 or the input tokens of a chat are listed only when a limit names them', () => {
  const listed = (written: string) => compared(A, SLOW, written).stages[0]?.figures.map(({ figure }) => figure) ?? [];
  const usual = listed('5%');
  expect(usual).toHaveLength(16);
  expect(listed('itl.p95>5%,input-tokens<-5%').filter((figure) => !usual.includes(figure))).toEqual([
    'input_tokens_per_s',
    'itl_ms.p95',
  ]);
});

test('a named limit that has no interval, or no value, never passes silently', () => {
  expect(judged(A, SLOW, 'ttft.p99>5%')).toMatch(/^failed: .* the measured change was judged. Run both for about/);
  expect(judged(A, SLOW, 'ttft.p99>90%,latency>90%')).toMatch(
    /^inconclusive: .* does not break the limit ttft.p99>90%. There is no/,
  );
  const noSlo = run([levelOf(CLOSED, simulate(CLOSED, 1, { count: 50 }), null)]);
  expect(judged(noSlo, noSlo, 'goodput<-5%')).toMatch(/^failed: .* because neither session measured goodput/);
  expect(judged(A, noSlo, 'goodput<-5%')).toMatch(/^failed: .* because B did not measure goodput/);
});

test('more failures fail a gate on a timing, unless the error rate has a limit that allows them', () => {
  const failing = session(1, {}, (each) => (each.sample % 10 === 0 ? { ...each, status: 'failed' } : each));
  expect(judged(A, failing, 'ttft>50%')).toBe('failed: At concurrency 16, more samples failed.');
  expect(judged(A, failing, 'error-rate>1%')).toMatch(/^failed: .* is 10 points worse, which clearly breaks/);
  expect(compared(A, failing, 'error-rate>20%').gate?.passed).toBe(true);
});

test('against a saved summary, on either side, the plain change decides', () => {
  const slightly = session(1, { slowdown: 1.02 });
  for (const [a, b] of [[saved(A), slightly] as const, [A, saved(slightly)] as const]) {
    expect(judged(a, b, 'tpot.mean>1.9%')).toMatch(
      /^failed: .* TPOT mean is 2% worse, which breaks the limit tpot.mean>1.9%.$/,
    );
    expect(judged(a, b, 'tpot.mean>2.1%')).toBe('no_loss_shown: ');
  }
  expect(judged(saved(A), SLOW, '5%')).toMatch(/^failed: .* measured worse by more than 5%: samples\/s, /);
  expect(comparisonTable(compared(saved(A), A, '5%'), 200)).toContain(
    'Gate at 5%: passed (judged on the plain change, without intervals)\n' +
      'At concurrency 16, not judged with fewer than 1,000 values: TTFT p99, TPOT p99, latency p99.',
  );
});

test('at 80 columns, every metric keeps its interval and takes one line', () => {
  const failing = session(3, { slowdown: 1.3 }, (each) => (each.sample % 3 ? each : { ...each, status: 'failed' }));
  const lines = comparisonTable(compareRuns(A, failing, null), 80).split('\n');
  const start = lines.findIndex((line) => /change +interval +verdict$/.test(line));
  expect(lines.indexOf('', start) - start).toBe(17);
  expect(Math.max(...lines.map(({ length }) => length))).toBeLessThanOrEqual(80);
});
