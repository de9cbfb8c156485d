import { expect, test, vi } from 'vitest';
import { type Reading, readEtas, type Scenario } from './simulated-session.js';

// Fake timers reach neither the timerfd nor this module's own timers.
vi.mock('node:timers/promises', () => ({
  setTimeout: (ms: number) => new Promise((resolve) => setTimeout(resolve, ms)),
}));
vi.mock('../../../src/engine/load/fine-timer.js', () => ({ openFineTimer: () => null }));

const jobs = (samples: number, workers: number, seconds: Scenario['seconds']): Scenario => ({
  flags: { samples: String(samples) },
  workers,
  seconds,
});
/** This server holds 8 requests a second. */
const server = (flags: Scenario['flags']): Scenario => ({ flags, slots: 4, seconds: () => 0.5 });
/** Returns values from `low` to `high` in a scattered order. */
const between = (low: number, high: number) => (sample: number) => low + (high - low) * ((sample * 0.618 + 0.3) % 1);

/** An ETA is right if it is within 30% or 3 s of the time that was really left, and is not 0. */
const wrong = (readings: Reading[]) =>
  readings.filter(
    ({ etaS, leftS }) => etaS !== null && (etaS < 1 || Math.abs(etaS - leftS) > Math.max(3, 0.3 * leftS)),
  );
const knownShare = (readings: Reading[]) => readings.filter(({ etaS }) => etaS !== null).length / readings.length;

test.each<[string, Scenario, number]>([
  ['equal jobs', jobs(12, 4, () => 10), 0.6],
  ['equal jobs, of which one fails at once', jobs(8, 2, (job) => (job === 1 ? -0.05 : 20)), 0.45],
  ['one worker whose first job fails at once', jobs(6, 1, (job) => (job === 0 ? -0.05 : 10)), 0.55],
  ['every other job fails at once', jobs(120, 2, (job) => (job % 2 ? 1.5 : -0.05)), 0.5],
  ['a last wave with fewer jobs than workers', jobs(5, 4, () => 10), 0.45],
  ['uneven jobs', jobs(60, 4, between(1, 9)), 0.5],
  ['short jobs that end before the long ones', jobs(8, 4, (job) => (job < 2 ? 2 : 20)), 0],
  ['jobs that --max-duration cuts short', { ...jobs(99, 2, () => 10), flags: { 'max-duration': '41s' } }, 0.7],
  ['jobs at a rate above what the workers hold', { ...jobs(0, 2, () => 4), flags: { rate: '2', samples: '20' } }, 0.7],
  [
    'a continued session',
    { ...jobs(50, 2, () => 5), resumed: { nextSample: 40, counts: { completed: 40, failed: 0 }, elapsedMs: 1e5 } },
    0.7,
  ],
  ['requests that queue in the server', server({ concurrency: '64', samples: '320' }), 0.7],
  ['uneven requests', { ...server({ concurrency: '16', samples: '200' }), slots: 16, seconds: between(0.5, 4) }, 0.7],
  ['a duration', server({ concurrency: '32', duration: '30s' }), 0.8],
  ['--min-duration that outlasts --min-samples', server({ 'min-duration': '20s', 'min-samples': '10' }), 0.8],
  ['--min-samples that outlasts --min-duration', server({ 'min-duration': '5s', 'min-samples': '200' }), 0.8],
  ['a rate below the capacity', server({ rate: '4', duration: '40s' }), 0.7],
  ['a rate above the capacity, for a duration', server({ rate: '24', duration: '15s' }), 0.8],
  ['a rate above the capacity, for a count', server({ rate: '16', samples: '300' }), 0.7],
  ['a rate above the capacity, with a cap', server({ rate: '24', concurrency: '40', duration: '25s' }), 0.7],
  ['a burst', server({ burst: true, samples: '200' }), 0.8],
  ['a replay', server({ replay: true, 'replay-speed': '2' }), 0.8],
  ['a timed sweep of the concurrency', server({ sweep: 'concurrency=1,4,16', duration: '10s' }), 0.7],
  [
    'a sweep with a skipped step',
    { ...server({ sweep: 'rate=5,5.5,6', duration: '15s' }), controls: { 0: { verb: 'skip' } } },
    0.6,
  ],
  ['a counted sweep that gets faster', server({ sweep: 'concurrency=1,4,8,16', samples: '48' }), 0.1],
  ['a counted sweep that gets slower', server({ sweep: 'concurrency=8,4,1', samples: '48' }), 0.5],
  ['a timed sweep past the capacity', server({ sweep: 'rate=4,16,24', duration: '10s' }), 0.6],
  ['a counted sweep of the rate', server({ sweep: 'rate=6,4,2', arrival: 'constant', samples: '40' }), 0.6],
])('the ETA is right or unknown for %s', async (_, scenario, leastKnownShare) => {
  const readings = await readEtas(scenario);
  expect(wrong(readings)).toEqual([]);
  expect(knownShare(readings)).toBeGreaterThanOrEqual(leastKnownShare);
});

test('the ETA is unknown in the first wave, and once the last job has run longer than the others', async () => {
  const readings = await readEtas(jobs(4, 2, (job) => (job === 3 ? 30 : 10)));
  expect(readings.filter(({ etaS }) => etaS !== null).map(({ atS }) => atS)).toEqual([
    10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20,
  ]);
});

test('a search has no ETA, since its steps depend on their results', async () => {
  const flags = { 'find-max': 'concurrency=1..8', slo: 'latency<1s', duration: '5s' };
  expect(knownShare(await readEtas(server(flags)))).toBe(0);
});

test.each<[string, Scenario]>([
  ['jobs', jobs(20, 2, () => 4)],
  ['servers', { ...server({ concurrency: '16', samples: '400' }), workers: 2 }],
])('the ETA of %s follows a worker that goes down', async (_, scenario) => {
  const after = (await readEtas({ ...scenario, controls: { 10: { verb: 'stop', worker: 'w1' } } })).slice(10);
  expect(wrong(after)).toEqual([]);
  expect(knownShare(after)).toBeGreaterThan(0.7);
});

test.each(['pause', 'hold'] as const)('the ETA is unknown during a %s, and right after it', async (verb) => {
  const readings = await readEtas({ ...jobs(20, 2, () => 4), controls: { 10: { verb }, 30: { verb: 'resume' } } });
  expect([knownShare(readings.slice(10, 30)), wrong(readings.slice(30))]).toEqual([0, []]);
  expect(knownShare(readings.slice(30))).toBeGreaterThan(0.9);
});
