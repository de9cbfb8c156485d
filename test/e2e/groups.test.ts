import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Box, warningCodes } from '../support/box.js';
import { cachedStream, mockServer } from '../support/servers.js';

const MIX = 'prompt,kind,adapter\na,chat,small\nb,<b>atch,large\nc,chat,small\nd,,small\n';

test('a column chooses the group and the model, and each group is judged by its own bounds', async () => {
  const box = new Box();
  const { url, requests } = await mockServer(
    async (response, { body }) => {
      if (body.model === 'lora-large') await sleep(60);
      response.end(cachedStream(body.model === 'lora-large' ? 10 : 50));
    },
    ['base', 'lora-small'],
  );
  const data = ['--dataset', box.write('mix.csv', MIX), '--group-by', 'Kind', '--model', 'lora-{row.adapter}'];
  const slo = ['--slo', 'chat:ttft.max<1m', '--slo', '<b>atch:latency.max<50ms'];
  const { code, stdout, session } = await box.finish('--url', url, '--concurrency', 1, ...data, ...slo);
  const report = session.report();
  expect(requests.map(({ body }) => body.model)).toEqual(['lora-small', 'lora-large', 'lora-small', 'lora-small']);
  expect(warningCodes(report)).toEqual(['model_not_listed', 'few_samples']);
  expect(report.warnings[1]?.message).toContain('<b>atch:latency.max<50ms needs at least 10 requests; this run had 1.');
  expect([code, report.slo]).toMatchObject([3, { attainment: 0.75, missed_bounds: ['<b>atch:latency.max<50ms'] }]);
  expect(report.groups).toMatchObject([
    { group: '(none)', samples: { completed: 1 }, slo: null },
    { group: '<b>atch', tokens: { cache_hit_rate: 0.1 }, throughput: { goodput_per_s: 0 }, slo: { met: false } },
    { group: 'chat', tokens: { input: 200, cached: 100 }, ttft_ms: { count: 2 }, slo: { met: true } },
  ]);
  expect(session.outputs().map(({ group }) => group)).toEqual(['chat', '<b>atch', 'chat', '(none)']);
  expect((await session.snapshot()).groups?.points.map(({ attainment }) => attainment)).toEqual([null, 0, 1]);
  expect(stdout).toMatch(/^Kind .*^<b>atch .* missed .*^chat .* met$/ms);
  expect(stdout).toContain('75% of all requests were within it (0% of <b>atch, 100% of chat)');
  expect(session.read('report.html')).toContain('<bdi>&lt;b&gt;atch</bdi>');
});

test('a model that the server lacks fails only its own rows, even if it is answered first', async () => {
  const box = new Box();
  const { url } = await mockServer(
    (response, { body }) => (body.model === 'small' ? response.end(cachedStream(0)) : response.writeHead(404).end()),
    ['small'],
  );
  const data = ['--dataset', box.write('mix.csv', 'prompt,adapter\na,typo\nb,small\n')];
  const { session } = await box.finish('--url', url, ...data, '--model', '{row.adapter}', '--concurrency', 1);
  expect(session.report().samples).toMatchObject({ completed: 1, failed: 1 });
  expect((await box.run('run', '--url', url, ...data, '--model', '{adapter}')).stderr).toContain("'{row.adapter}'");
});

test("a search follows a worker's own bound, and every stage has its groups", async () => {
  const good = await mockServer();
  const bad = await mockServer((response) => response.writeHead(500).end());
  const flags = ['--group-by', 'worker', '--find-max', 'concurrency=2..3', '--samples', 4, '--url', good.url];
  const search = async (slo: string, url: string) =>
    (await new Box().finish(...flags, '--url', url, '--slo', slo)).session.report();
  const { max_load, stages } = await search('w0:latency<1m', bad.url);
  expect(max_load).toMatchObject({ value: 3 });
  expect(stages.map(({ groups }) => groups?.map(({ group }) => group).join())).toEqual(['w0,w1', 'w0,w1']);
  expect((await search('w1:latency<1m', bad.url)).max_load).toMatchObject({ value: null, missed_value: 2 });
});

test('conversations are grouped by turn, and their cache hits are a result and no warning', async () => {
  const { url } = await mockServer((response, { body }) =>
    response.end(cachedStream((body.messages as unknown[]).length > 1 ? 99 : 0)),
  );
  const { session } = await new Box().finish('--url', url, '--turns', 2, '--samples', 4, '--slo', '1:ttft<1m');
  const report = session.report();
  expect(report).toMatchObject({
    group_by: 'turn',
    groups: [
      { group: '0', tokens: { cached: 0 }, slo: null },
      { group: '1', tokens: { cached: 198 }, slo: { met: true } },
    ],
  });
  expect(warningCodes(report)).not.toContain('warm_cache');
});
