import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import { throughputOf } from '../../../src/ui/text/throughput.js';
import { sampleSnapshot } from '../sample-view.js';

test('the rate of embedding requests covers the stage, as the rate of their inputs does', () => {
  const snapshot = { ...sampleSnapshot(), stages: [{ samples_per_s: 315 }] } as Snapshot;
  expect(throughputOf({ ...snapshot, generates: false }, null).value).toBe(315);
  expect(throughputOf(snapshot, null).value).toBe(snapshot.live.samples_per_s);
});
