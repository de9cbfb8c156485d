import type { ServerResponse } from 'node:http';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { put, WHOLE_WORDS } from '../engine/tokens/small-tokenizer.js';
import { Box, warningCodes } from '../support/box.js';
import { mockServer, sse, token } from '../support/servers.js';

const usage = (input: number, output: number) => ({
  choices: [],
  usage: { prompt_tokens: input, completion_tokens: output },
});

/** Sends a chunk every `gapMs`, or nothing for a `null`, and then the rest. */
async function stream(response: ServerResponse, texts: (string | null)[], gapMs: number, ...rest: unknown[]) {
  for (const text of texts) {
    if (text !== null) response.write(sse(token(text)));
    await sleep(gapMs);
  }
  response.end(sse(token('', 'length'), ...rest, '[DONE]'));
}

test('tokens without text count for TPOT, so a bound that they miss fails the run', async () => {
  const texts = [...Array(5).fill(' a'), ...Array(35).fill('')];
  const server = await mockServer((response) => stream(response, texts, 20, usage(3, 40)));
  const { code, session } = await new Box().finish('--url', server.url, '--samples', 4, '--slo', 'tpot.p50<5ms');
  expect(code).toBe(3);
  expect(session.report().tpot_ms.p50).toBeGreaterThan(15);
  expect(warningCodes(session.report())).not.toContain('tokens_hidden');
});

test('tokens that were never streamed are warned of, and no bound on TPOT passes', async () => {
  const server = await mockServer((response) => stream(response, Array(5).fill(' a'), 2, usage(3, 40)));
  const slo = 'tpot.p50<10s,latency.p50<10s';
  const { code, stdout, session } = await new Box().finish('--url', server.url, '--samples', 4, '--slo', slo);
  expect(code).toBe(3);
  expect(session.report().slo).toMatchObject({ attainment: 0, gates: [{ value_ms: null, met: false }, { met: true }] });
  expect(warningCodes(session.report())).toContain('tokens_hidden');
  expect(stdout).toContain('TPOT is unknown, because tokens were hidden');
});

test("a search steers by the tokenizer's counts, as its report does", async () => {
  // A chunk takes 100 ms or more, and a token a fiftieth of that.
  const chunk = ` ${WHOLE_WORDS[0]}`.repeat(50);
  const server = await mockServer((response) => stream(response, [chunk, chunk], 100));
  const box = new Box();
  const tokenizer = put(join(box.dir, 'tokenizer.json'));
  const flags = ['--find-max', 'concurrency=1..4', '--slo', 'tpot<50ms', '--samples', 4, '--tokenizer', tokenizer];
  const { code, session } = await box.finish('--url', server.url, ...flags);
  const { max_load, stages } = session.report();
  expect([code, max_load]).toMatchObject([0, { value: 4, missed_value: null, complete: true }]);
  expect((await session.snapshot()).stages).toMatchObject(
    stages.map(({ tpot_ms: { p50 } }) => ({ met: true, tpot_ms: { p50 } })),
  );
});

test('a prompt that the server counts short is warned of, whether it is synthetic or from a dataset', async () => {
  const server = await mockServer((response) => stream(response, ['a'], 0, usage(256, 1)));
  const box = new Box();
  const warningsFor = async (...flags: (string | number)[]) =>
    (await box.finish('--url', server.url, '--samples', 2, ...flags)).session
      .report()
      .warnings.filter(({ code }) => code === 'input_length_differs');
  const dataset = (name: string, prompt: string) => box.write(name, JSON.stringify({ prompt }));
  const [synthetic, chinese, indented] = await Promise.all([
    warningsFor('--input-tokens', 2000),
    warningsFor('--dataset', dataset('a.jsonl', '今天天气很好'.repeat(500))),
    warningsFor('--dataset', dataset('b.jsonl', '        return\n'.repeat(100))),
  ]);
  expect(synthetic).toMatchObject([{ message: expect.stringContaining('2,000 tokens, and the server counted 256') }]);
  expect([chinese.length, indented.length]).toEqual([1, 0]);
});
