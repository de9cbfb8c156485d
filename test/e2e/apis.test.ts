import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { syntheticPng } from '../../src/engine/targets/images/synthetic-png.js';
import { Box, warningCodes } from '../support/box.js';
import { mockServer } from '../support/servers.js';

test('embeddings report inputs and input tokens a second, with no TTFT and no vectors', async () => {
  const data = Array.from({ length: 4 }, () => ({ embedding: [0.123456789] }));
  const { url, requests } = await mockServer((response) =>
    response.end(JSON.stringify({ data, usage: { prompt_tokens: 600 } })),
  );
  const box = new Box();
  const { code, stdout, session } = await box.finish(
    '--url',
    `${url}/v1/embeddings`,
    '--batch-size',
    4,
    '--samples',
    3,
  );
  const report = session.report();
  expect([code, requests[0]?.body]).toEqual([0, { model: 'mock', input: expect.any(Array) }]);
  expect(new Set(requests.flatMap(({ body }) => body.input)).size).toBe(12);
  expect(report.throughput.inputs_per_s).toBeCloseTo(12 / report.duration_s, 3);
  expect(report.throughput.input_tokens_per_s).toBeCloseTo(1800 / report.duration_s, 3);
  expect(warningCodes(report)).not.toContain('empty_replies');
  expect(stdout).toMatch(/inputs\/s, \S+ input tokens\/s/);
  expect(stdout).not.toMatch(/TTFT|TPOT/);
  expect(await box.ok('compare', session.id, session.id)).toMatch(/^inputs\/s .*^input tokens\/s /ms);
  expect(session.read('report.html')).toContain('Input tokens/s');
  expect(session.read('events.db') + session.read('outputs.jsonl')).not.toContain('0.123456789');
});

test("a row's images and distinct synthetic ones are sent, and their bytes are not stored", async () => {
  const box = new Box();
  const [cat, dog] = [syntheticPng(8, 8, 'cat'), syntheticPng(8, 8, 'dog')];
  const [catUrl, dogUrl] = [cat, dog].map((bytes) => `data:image/png;base64,${bytes.toString('base64')}`);
  mkdirSync(join(box.dir, 'data'));
  box.write('data/cat.png', cat);
  box.write('data/rows.json', JSON.stringify(['cat.png', dogUrl].map((image) => ({ text: 'Describe this.', image }))));
  const { url, requests } = await mockServer();
  const flags = ['--dataset', 'data/rows.json', '--concurrency', 1, '--images', 2, '--image-size', '32x16'];
  const { code, session } = await box.finish('--url', url, ...flags);
  const sent = requests.map(({ body }) => JSON.stringify(body).match(/data:image\/png;base64,[^"]+/g) ?? []);
  expect([code, sent.map((urls) => urls[2]), new Set(sent.flat()).size]).toEqual([0, [catUrl, dogUrl], 6]);
  const synthetic = Buffer.from(sent[0]?.[0]?.split(',')[1] ?? '', 'base64');
  expect([synthetic.readUInt32BE(16), synthetic.readUInt32BE(20)]).toEqual([32, 16]);
  expect(session.read('events.db')).toContain('cat.png');
  expect(session.read('events.db')).not.toContain(cat.toString('base64', 0, 6));
});
