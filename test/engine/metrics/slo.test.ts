import { expect, test } from 'vitest';
import { StageStats } from '../../../src/engine/metrics/stage-stats.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import { planSlo } from '../../../src/engine/plan/slo-and-steps.js';
import type { EndedSample } from '../../../src/engine/protocol/attempt.js';

/** The times of a reply's chunks. A failure has none. */
const REPLIES = { good: [10, 20], late: [500, 510], gappy: [10, 300], failed: [] };

function sampleOf(kind: keyof typeof REPLIES) {
  const chunk_ms: number[] = REPLIES[kind];
  const times = { planned_ms: 0, sent_ms: 0, ended_ms: chunk_ms.at(-1) ?? 1, chunk_ms };
  const status = kind === 'failed' ? kind : 'completed';
  return { ...times, status, error: null, token_source: null } as unknown as EndedSample;
}

function pointOf(slo: string, counts: Partial<Record<keyof typeof REPLIES, number>>) {
  const stats = new StageStats(planSlo(parseSettings({ slo }, null), 'openai'), new Map(), { live: true });
  for (const kind of Object.keys(REPLIES) as (keyof typeof REPLIES)[])
    for (let left = counts[kind] ?? 0; left > 0; left--) stats.add(sampleOf(kind));
  return stats.point(0, { mode: 'concurrency', concurrency: 1 }, 1000);
}

test.each([
  ['ttft<100ms,itl<100ms', { good: 199, late: 1 }, false, []],
  ['ttft<100ms,itl<100ms', {}, false, []],
  ['ttft<100ms,itl<100ms,latency<9s', { good: 5, late: 2, gappy: 3 }, true, ['itl<100ms', 'ttft<100ms']],
  ['ttft<100ms,latency.p50<100ms', { good: 1, late: 9 }, true, ['latency.p50<100ms', 'ttft<100ms']],
  ['ttft<100ms,itl.max<100ms', { good: 199, late: 1, gappy: 1 }, true, ['itl.max<100ms']],
  ['ttft<100ms,ttft.p99<100ms', { good: 199, late: 1, failed: 50 }, true, []],
  ['ttft<100ms,ttft.p99<100ms', { failed: 5 }, true, []],
  ['ttft<100ms', { good: 197, late: 1, failed: 2 }, true, ['ttft<100ms']],
  ['ttft.mean<100ms', { late: 5, failed: 1 }, true, ['ttft.mean<100ms']],
])('%s with %j: missed is %s, because of %j', (slo, counts, missed_so_far, missed_bounds) => {
  expect(pointOf(slo, counts)).toMatchObject({ missed_so_far, missed_bounds });
});

test('a live stage has ITL only if the SLO bounds it', () => {
  expect(pointOf('itl<1s', { good: 2000 }).itl_ms).toEqual({ p50: 10, p99: 10 });
  expect(pointOf('ttft<1s', { good: 1 })).not.toHaveProperty('itl_ms');
});

function groupedVerdict(slo: string, groups: Record<string, (keyof typeof REPLIES)[]>) {
  const stats = new StageStats(planSlo(parseSettings({ slo, 'group-by': 'kind' }, null), 'openai'));
  for (const [group_name, kinds] of Object.entries(groups))
    for (const kind of kinds) stats.add({ ...sampleOf(kind), group_name });
  return stats.slo?.figures();
}

test('a small group must meet its own bounds, however many other requests are good', () => {
  const verdict = groupedVerdict('chat:ttft<100ms', { chat: ['good', 'late'], batch: Array(198).fill('late') });
  expect(verdict).toMatchObject({ attainment: 0.995, met: false, missed_bounds: ['chat:ttft<100ms'] });
});

test("a group's gate sees only that group's requests and failures, and is missed without any", () => {
  const slo = 'chat:ttft<100ms,batch:latency.p50<100ms';
  expect(
    groupedVerdict(slo, { chat: ['good'], batch: ['good', 'good', 'late'], other: Array(9).fill('failed') }),
  ).toMatchObject({
    met: true,
    gates: [{ value_ms: 20 }],
  });
  expect(groupedVerdict(slo, { chat: ['good'] })).toMatchObject({
    met: false,
    missed_bounds: ['batch:latency.p50<100ms'],
  });
});
