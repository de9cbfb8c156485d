import { expect, test } from 'vitest';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import type { Attempt } from '../../../src/engine/protocol/attempt.js';
import type { Load, StepResult, Steps } from '../../../src/engine/protocol/load.js';
import type { Report } from '../../../src/engine/protocol/report.js';
import type { Status } from '../../../src/engine/protocol/snapshot.js';
import { writeReport } from '../../../src/engine/report/write-report.js';
import { exitCodeOf } from '../../../src/engine/store/final-snapshot.js';
import { sloSummary, stageTable } from '../../../src/ui/cli/output/summary/stages.js';
import { concurrency, rate } from '../diagnostics/story.js';
import { at, attempt, recorded } from './html/record.js';

interface FiguresWithSlo {
  rate: number;
  seconds?: number;
  load?: Load;
  step?: number;
  result?: Partial<StepResult>;
  /** The next part does not wait for its samples. */
  overlaps?: boolean;
}

/** Records parts against 4 slots of 400 ms, which hold 10 a second. A request that would wait too long gets a 429. */
function report(parts: FiguresWithSlo[], { steps = null as Steps | null, slo = 'latency<1s', waitsMs = 60_000 } = {}) {
  const bounds = parseSettings({ slo }, null).slo ?? [];
  const unset = { session: 's', model: null, simulated: true, planned: null, command: null, gpus: [[]] };
  const events = [
    at(0, { type: 'opened', ...unset, steps, slo: { bounds, attainment: 0.99, attainment_is_gate: false } }),
    at(0, { type: 'clock', state: 'counting' }),
  ];
  const attempts: Attempt[] = [];
  const freeMs = [0, 0, 0, 0];
  let startMs = 0;
  for (const [stage, part] of parts.entries()) {
    const { seconds = 10, load = rate(part.rate), step = stage } = part;
    events.push(at(startMs, { type: 'stage', stage, load, step, first_sample: attempts.length }));
    for (let index = 0; index < part.rate * seconds; index++) {
      const sentMs = startMs + (1000 * index) / part.rate;
      const beginMs = Math.max(sentMs, freeMs[0] ?? 0);
      const error = beginMs - sentMs > waitsMs ? { kind: 'http_429' as const, message: 'full' } : null;
      if (!error) freeMs.splice(0, 4, ...freeMs.slice(1), beginMs + 400);
      attempts.push({ ...attempt(attempts.length, sentMs, error ? 1 : beginMs + 400 - sentMs, { error }), stage });
    }
    startMs = Math.max(startMs + seconds * 1000, ...(part.overlaps ? [] : freeMs));
    const result = { level: part.rate, stage, met: part.rate <= 10, ...part.result };
    events.push(at(startMs, { type: 'step-ended', result }));
  }
  return writeReport(recorded({ events, attempts }));
}

const rates = (...levels: number[]): FiguresWithSlo[] => levels.map((level) => ({ rate: level }));
const codes = ({ warnings }: Report) => warnings.map(({ code }) => code);
const exitCode = (done: Report) =>
  exitCodeOf({ state: 'completed', samples: done.samples } as unknown as Status, 0, done);
const SEARCH: Steps = { knob: 'rate', low: 5, high: 30 };

test.each([
  [[4, 8, 16, 32], 'between the rates 8 and 16; constant 32/s fell behind.'],
  [[12, 2, 16, 8, 5], 'between the rates 8 and 12; constant 16/s fell behind.'],
  [[16, 32], 'below the rate 16; constant 32/s fell behind.'],
])('the rates %j show the capacity', async (levels, rest) => {
  const message = `Throughput saturates at about 10 requests/s, ${rest} More load only adds latency, so add workers to serve more. If the server can publish its metrics, turn them on to find the cause.`;
  expect((await report(rates(...levels))).bottleneck).toEqual({ kind: null, message });
});

test('rates that were kept show none', async () => {
  expect((await report(rates(4, 8, 10))).bottleneck?.kind).toBe('too_little_load');
});

test("refusals show the capacity, and fail a sweep but not a search's steps above its answer", async () => {
  const parts = rates(12.2, 8, 10.9, 10, 10.4);
  const found = await report(parts, { steps: SEARCH, waitsMs: 200 });
  expect(found.bottleneck?.message).toMatch(/about 10 requests.*12.2\/s had 1\d% of its requests refused/);
  expect([found.max_load?.value, codes(found).includes('short_search'), exitCode(found)]).toEqual([10, false, 0]);
  expect(exitCode(await report(parts, { waitsMs: 200 }))).toBe(1);
  expect(exitCode(await report(rates(12.2), { steps: SEARCH, waitsMs: 200 }))).toBe(1);
});

test('a skipped step is marked, and is no answer', async () => {
  const skipped = { rate: 12.2, seconds: 2, result: { met: true, skipped: true } };
  const { max_load, stages } = await report([skipped, { rate: 12.5 }], { steps: SEARCH });
  expect(stages[0]).toMatchObject({ skipped: true, slo: { met: true } });
  expect(max_load).toMatchObject({ value: null, missed_value: 12.5, complete: false });
});

test('an answer from too few random arrivals, or a step short beside its bound, may be too high', async () => {
  const load: Load = { mode: 'rate', rate: 9, arrival: 'poisson', concurrency: null };
  const summary = async (part: FiguresWithSlo, slo?: string) =>
    sloSummary(await report([part], { steps: SEARCH, slo }));
  expect(await summary({ rate: 9, load })).toContain('may be too high');
  expect(await summary({ rate: 9, load, seconds: 120 })).not.toContain('too high');
  expect(await summary({ rate: 12 }, 'latency<5s')).toContain('may be too high');
});

test('nothing is lower than concurrency 1', async () => {
  const steps: Steps = { knob: 'concurrency', low: 1, high: 2 };
  const part = { rate: 1, load: concurrency(1), result: { met: false } };
  expect(sloSummary(await report([part], { steps, slo: 'latency<1ms' }))).toContain('no load is lower');
});

test('the stages of one step are judged together', async () => {
  const setting = { steps: { knob: 'concurrency', levels: [8, 8] } as Steps, slo: 'latency.p50<500ms' };
  const load = concurrency(8);
  const parts = (step: number) => [
    { rate: 90, seconds: 0.1, load },
    { rate: 10, load, step },
  ];
  const [together, apart] = [await report(parts(0), setting), await report(parts(1), setting)];
  expect([together.slo?.passed, codes(together)]).toEqual([true, []]);
  expect([apart.slo?.passed, codes(apart)]).toEqual([false, ['few_samples']]);
});

test('a stage behind the backlog of an earlier one is warned of, and gets no verdict', async () => {
  const behind = await report([{ rate: 20, overlaps: true }, { rate: 4 }]);
  expect(behind.warnings.find(({ code }) => code === 'earlier_backlog')?.message).toMatch(
    /stage 1 .* 10\d earlier requests/,
  );
  expect(behind.stages[1]?.bottleneck).toBeNull();
  expect(codes(await report([{ rate: 10, overlaps: true }, { rate: 4 }]))).not.toContain('earlier_backlog');
  expect(codes(await report(rates(20, 4)))).not.toContain('earlier_backlog');
});

test('the stage table has the bounded timings and the causes of a miss at any width', async () => {
  const done = await report(rates(4, 16), { slo: 'e2e<1s,itl<5s,tpot<5s,ttft.p90<1m' });
  expect(done.stages.map(({ slo }) => slo?.missed_bounds)).toEqual([[], ['e2e<1s']]);
  for (const width of [40, 80, 120]) {
    const text = stageTable(done, width);
    expect(text).toMatch(/TTFT p90.*TPOT p99.*ITL p99.*latency p99.* met\n.*missed\s+because of e2e<1s/s);
    expect(text.split('\n').filter(({ length }) => length > width)).toEqual([]);
  }
});

test('a search names the bound that its lowest miss broke, also from an older report', async () => {
  const done = await report(rates(10, 16), { steps: SEARCH });
  const expected = '16 samples/s missed the SLO (stage 1) because of latency<1s';
  expect(sloSummary(done)).toContain(expected);
  for (const { slo } of done.stages) delete slo?.missed_bounds;
  expect(sloSummary(done)).toContain(expected);
});
