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

test('--metrics-url reads the replicas in place of the router, without its key, and names one that is silent', async () => {
  const counts = [0, 0].map(() => ({ queries: 0, hits: 0 }));
  const replicas = await Promise.all(
    counts.map((own) => mockServer(undefined, undefined, undefined, () => vllmMetrics(own))),
  );
  const keys = new Set<string | undefined>();
  for (const { server } of replicas) server.on('request', ({ headers }) => keys.add(headers.authorization));
  const router = await mockServer((response, _, index) => {
    const own = counts[index % 2] ?? { queries: 0, hits: 0 };
    own.queries += 100;
    own.hits += index % 2 ? 10 : 50;
    response.end(cachedStream(0));
  });
  const box = new Box({ KEY: 'a-key-for-the-router' });
  const run = async (...urls: string[]) => {
    const flags = ['--api-key-env', 'KEY', '--samples', 4, ...urls.flatMap((url) => ['--metrics-url', url])];
    return (await box.finish('--url', router.url, ...flags)).session.report();
  };
  const [first = '', second = ''] = replicas.map(({ url }) => url);
  const { tokens, servers } = await run(first, `${second}/metrics`);
  expect(tokens).toMatchObject({ cached: 120, cache_hit_rate: 0.3 });
  expect([...keys]).toEqual([undefined]);
  expect(Object.fromEntries(servers.map((each) => [`http://${each.worker}`, each.cache_hit_rate]))).toEqual({
    [first]: 0.5,
    [second]: 0.1,
  });
  const partial = await run(first, `${second}/nothing`);
  expect([partial.tokens.cached, partial.warnings[0]?.message]).toEqual([null, expect.stringContaining('/nothing')]);
});
