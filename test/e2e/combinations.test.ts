// Features that have their own tests elsewhere are used together here.
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

test('each configuration of a grid runs whole conversations, and is grouped by turn', async () => {
  const box = new Box();
  const { url, requests } = await mockServer((response) => response.end(GOOD_STREAM));
  const { session } = await box.finish(
    '--url',
    url,
    '--grid',
    'model=a,b',
    '--turns',
    3,
    '--samples',
    6,
    '--concurrency',
    2,
  );

  for (const model of ['a', 'b']) {
    const lengths = requests.filter(({ body }) => body.model === model).map(({ body }) => body.messages.length);
    expect(lengths.sort()).toEqual([1, 1, 3, 3, 5, 5]);
  }
  const { configs, stages } = session.report();
  expect(configs?.map(({ outcome }) => outcome)).toEqual(['completed', 'completed']);
  for (const { groups } of stages) expect(groups?.map(({ samples }) => samples.completed)).toEqual([2, 2, 2]);
});

test('the summary says why conversations are incomplete although no turn failed', async () => {
  const { url } = await mockServer((response) => response.end(GOOD_STREAM));
  const { stdout } = await new Box().finish(
    '--url',
    url,
    '--turns',
    9,
    '--think-time',
    '1h',
    '--concurrency',
    2,
    '--duration',
    '1s',
  );
  expect(stdout).toMatch(/Conversations +0 of 2 completed, and the load ended during the others/);
});

test('a grid cannot vary the batch size of embeddings, and the comparison that it advises works', async () => {
  const box = new Box();
  const { url } = await mockServer((response, { body }) => {
    const data = [body.input].flat().map((_, index) => ({ index, embedding: [0.5] }));
    response.end(JSON.stringify({ data, usage: { prompt_tokens: 10 * data.length } }));
  });
  const flags = ['--url', url, '--api', 'embeddings', '--samples', 5];
  const refused = await box.run('run', ...flags, '--grid', 'batch-size=1,4');
  expect(refused).toMatchObject({ code: 2, stderr: expect.stringContaining('compare A B C --rank input-tokens') });

  for (const size of [1, 4]) await box.ok('run', ...flags, '--batch-size', size, '--name', `b${size}`);
  const { stages, ranking, warnings } = JSON.parse(
    await box.ok('compare', 'b1', 'b4', '--rank', 'input-tokens', '--json'),
  );
  const rateOf = (name: string) => stages[0].figures.find(({ figure }: { figure: string }) => figure === name);
  expect(rateOf('inputs_per_s').b / rateOf('samples_per_s').b).toBeCloseTo(4);
  expect(rateOf('ttft_ms.p50')).toBeUndefined();
  expect(ranking.ranked_by).toBe('input_tokens_per_s');
  expect(warnings).toMatchObject([{ code: 'workloads_differ', message: expect.stringContaining('--batch-size') }]);
});

test('grouping a dataset does not make it another workload, although continue notices changed groups', async () => {
  const box = new Box();
  const { url } = await mockServer((response) => response.end(GOOD_STREAM));
  const flags = ['--url', url, '--dataset', box.write('mix.csv', 'prompt,kind\na,chat\nb,batch\n')];
  await box.ok('run', ...flags, '--name', 'plain');
  await box.ok('run', ...flags, '--name', 'grouped', '--group-by', 'kind');
  const { settings, warnings } = JSON.parse(await box.ok('compare', 'plain', 'grouped', '--json'));
  expect([settings, warnings]).toEqual([[{ setting: '--group-by', a: null, b: 'kind' }], []]);

  box.write('mix.csv', 'prompt,kind\na,other\nb,batch\n');
  expect((await box.run('continue', 'grouped', '--sample', 0)).stderr).toContain('has changed');
});
