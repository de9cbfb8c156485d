import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { scripted } from '../support/servers.js';

const SCRIPT = ['--ttft', 200, '--tpot', 50, '--tokens', 5, '--record', 'served.jsonl'];
const median = (values: number[]) => values.sort((a, b) => a - b)[Math.floor(values.length / 2)] ?? Number.NaN;

/**
 * A busy machine makes the server itself late, so each sample is held against what the server says it did. The margins
 * are far below what a wrong definition would cost: 200 ms for a role chunk taken as a token, 10 ms for TPOT over all tokens.
 */
function expectScriptedTiming(
  box: Box,
  outputs: { input: string; disturbed: boolean; ttft_ms: number; tpot_ms: number; latency_ms: number }[],
) {
  const lines = readFileSync(join(box.dir, 'served.jsonl'), 'utf8').trim().split('\n');
  const served = new Map(lines.map((line) => JSON.parse(line)).map((each) => [each.prompt, each]));
  const pairs = outputs
    .filter(({ disturbed }) => !disturbed)
    .map((sample) => ({ ...sample, ...served.get(sample.input) }));
  for (const { ttft_ms, latency_ms } of pairs) {
    expect(ttft_ms).toBeGreaterThan(197);
    expect(latency_ms).toBeGreaterThan(397);
  }
  expect(median(pairs.map((each) => each.ttft_ms - each.first))).toBeLessThan(40);
  expect(median(pairs.map((each) => each.latency_ms - each.last))).toBeLessThan(40);
  expect(Math.abs(median(pairs.map((each) => each.tpot_ms - (each.last - each.first) / 4)))).toBeLessThan(4);
}

test('TTFT, TPOT and latency are those of the script', async () => {
  const box = new Box();
  const { code, session } = await box.finish('--samples', 16, '--concurrency', 4, ...scripted(...SCRIPT));
  expect(code).toBe(0);
  expectScriptedTiming(box, session.outputs());
  const report = session.report();
  expect(report.tokens).toMatchObject({ input: 16 * 7, output: 16 * 5, source: 'usage' });
  expect([report.ttft_ms.count, report.tpot_ms.count, report.itl_ms.count]).toEqual([16, 16, 64]);
  expect(report.throughput.output_tokens_per_s).toBeCloseTo(80 / report.duration_s, 6);
  expect(report).toMatchObject({ model: 'scripted', paused_s: 0, warnings: [{ code: 'few_samples' }] });
});

test('a pause that is longer than the timeout changes no figure and fails no sample', async () => {
  const box = new Box();
  const session = await box.start('--samples', 24, '--concurrency', 4, '--timeout', '2s', ...scripted(...SCRIPT));
  await session.until(({ samples }) => samples.completed >= 4);
  await session.control({ verb: 'pause' });
  const frozen = await session.until(({ oldest }) => (oldest.at(-1)?.age_s ?? 0) > 2.5);
  expect(frozen.state).toBe('paused');
  await session.control({ verb: 'resume' });
  await session.ended();

  const report = session.report();
  const outputs = session.outputs();
  expect(report.samples).toMatchObject({ issued: 24, completed: 24, disturbed: 4 });
  expectScriptedTiming(box, outputs);
  expect(report.latency_ms.count).toBe(20);
  expect(report.latency_ms.max).toBeLessThan(2000);
  expect(report.paused_s).toBeGreaterThan(2);
  const wallS = Math.max(...outputs.map((each) => each.sent_at + each.latency_ms / 1000)) - outputs[0].sent_at;
  expect(report.duration_s + report.paused_s).toBeCloseTo(wallS, 0);
});

test('arrivals go on after a hold without a burst, and the held time does not count', async () => {
  const box = new Box();
  const session = await box.start('--rate', 20, '--arrival', 'constant', '--samples', 30, ...scripted());
  await session.until(({ samples }) => samples.completed >= 5);
  await session.control({ verb: 'hold' });
  const held = await session.until(({ samples }) => samples.in_flight === 0);
  const later = await session.until(
    ({ workers }) => (workers[0]?.uptime_s ?? 0) > (held.workers[0]?.uptime_s ?? 0) + 1,
  );
  expect(later).toMatchObject({ state: 'held', samples: held.samples, elapsed_s: held.elapsed_s });
  await session.control({ verb: 'resume' });
  await session.ended();

  const planned = session.outputs().map((each) => each.sent_at * 1000 - each.schedule_lag_ms);
  const gaps = planned.slice(1).map((at, index) => Math.round(at - (planned[index] ?? 0)));
  expect(gaps.filter((gap) => gap === 50)).toHaveLength(28);
  expect(Math.max(...gaps)).toBeGreaterThan(1000);
  expect(session.report().duration_s).toBeLessThan(((planned.at(-1) ?? 0) - (planned[0] ?? 0)) / 1000 - 0.5);
});
