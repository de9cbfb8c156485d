import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { cachedStream, mockServer, vllmMetrics } from '../support/servers.js';

test("cached tokens come from the replies' usage, for each sample, stage and session", async () => {
  const { url } = await mockServer((response, _, index) => response.end(cachedStream([0, 40, 80, 80][index] ?? 0)));
  const { stdout, session } = await new Box().finish('--url', url, '--sweep', 'concurrency=1,2', '--samples', 2);
  const { tokens, stages } = session.report();
  expect(session.outputs().map((line) => line.cached_tokens)).toEqual([null, 40, 80, 80]);
  expect(tokens).toMatchObject({ cached: 200, cache_hit_rate: 0.5, cached_source: 'usage' });
  expect(stages.map((stage) => stage.tokens.cache_hit_rate)).toEqual([0.2, 0.8]);
  expect((await session.snapshot()).stages.map((stage) => stage.cache_hit_rate)).toEqual([0.2, 0.8]);
  for (const text of [stdout, session.read('report.html')]) expect(text).toContain('50% hit rate, 200 input tokens');
});

test("without usage they come from the server's counters, less what came before and the warm-up", async () => {
  const counts = { queries: 7000, hits: 6000 };
  const { url } = await mockServer(
    (response, _, index) => {
      counts.queries += 100;
      counts.hits += [99, 0, 40, 80, 80][index] ?? 0;
      response.end(cachedStream(0));
    },
    undefined,
    () => vllmMetrics(counts),
  );
  const flags = ['--sweep', 'concurrency=1,2', '--samples', 2, '--warmup', 1];
  const { stdout, session } = await new Box().finish('--url', url, ...flags);
  const { tokens, stages } = session.report();
  expect(tokens).toMatchObject({ cached: 200, cache_hit_rate: 0.5, cached_source: 'server_metrics' });
  expect(stages.map((stage) => stage.tokens.cached)).toEqual([40, 160]);
  expect((await session.snapshot()).stages.map((stage) => stage.cache_hit_rate)).toEqual([0.2, 0.8]);
  expect(stdout).toContain("(from the server's counters)");
});
