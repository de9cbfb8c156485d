import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { MAX_SERIES } from '../../../src/engine/metrics/worker-metrics.js';
import { LineWatcher } from '../../../src/engine/processes/line-watcher.js';
import { LineSplitter } from '../../../src/engine/processes/lines.js';
import type { MetricBatch } from '../../../src/engine/protocol/metrics.js';

function split(chunks: Buffer[]): string[][] {
  const splitter = new LineSplitter();
  const results = [...chunks, Buffer.from('\n')].map((chunk) => splitter.push(chunk));
  return [results.flatMap(({ written }) => written), results.flatMap(({ shown }) => shown)];
}

test('lines do not depend on where the chunks are cut', () => {
  fc.assert(
    fc.property(fc.string({ unit: fc.constantFrom('a', 'é', '\r', '\n') }), (text) => {
      const bytes = Buffer.from(text);
      expect(split([...bytes].map((byte) => Buffer.of(byte)))).toEqual(split([bytes]));
    }),
  );
});

test('while the owner does not read, metrics are added up in bounded memory', () => {
  const batches: MetricBatch[] = [];
  const note = vi.fn();
  const watcher = new LineWatcher(null, {
    ready: vi.fn(),
    pid: vi.fn(),
    note,
    metrics: (batch) => batches.push(batch),
    isBackedUp: () => true,
  });
  const splitter = new LineSplitter();
  watcher.watch(splitter.push(Buffer.from('[METRICS]a.ms:1|#|#hostname:box,1,1,2,3,4,5\n'.repeat(12_000))));
  for (let step = 0; step < 1000; step++) watcher.watch(splitter.push(Buffer.from(`[METRICS]step${step}:1\n`)));
  expect(batches).toEqual([]);
  watcher.finish();
  expect(batches[0]?.series).toHaveLength(MAX_SERIES);
  expect(batches[0]?.series[0]?.count).toBe(12_000);
  expect(batches[0]?.samples).toHaveLength(50_000);
  expect(note).toHaveBeenCalledTimes(10);
});
