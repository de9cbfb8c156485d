import { expect, test } from 'vitest';
import { llamaBox, serverTokens, startLlama } from './llama.js';

const SAMPLES = 40;
const MAX_TOKENS = 8;
const SYSTEM = 'You are a patient teacher who answers every question in one short sentence.';

test.for(['chat', 'completions', 'responses', 'messages'])(
  "%s: streamed or whole, the input, cached and output tokens are the server's own",
  async (api) => {
    const box = llamaBox();
    const rows = Array.from({ length: SAMPLES }, (_, row) => ({ system: SYSTEM, prompt: `What is ${row} squared?` }));
    box.write('shared.json', JSON.stringify(rows));
    const url = await startLlama(box, '--metrics');
    const inputs: unknown[] = [];
    for (const streamed of [true, false]) {
      const flags = ['--api', api, '--max-tokens', MAX_TOKENS, ...(streamed ? [] : ['--no-stream'])];
      const before = await serverTokens(url);
      const { code, stderr, session } = await box.finish('--url', url, '--dataset', 'shared.json', ...flags);
      const after = await serverTokens(url);

      const { errors, tokens, ttft_ms } = session.report();
      expect([code, errors], stderr).toEqual([0, []]);
      expect(tokens).toMatchObject({ output: after.output - before.output, source: 'usage', cached_source: 'usage' });
      expect(tokens.output).toBe(SAMPLES * MAX_TOKENS);
      // The server's counter leaves out the prompt tokens that it found in its cache.
      expect(Number(tokens.input) - Number(tokens.cached)).toBe(after.input - before.input);
      expect(tokens.cached).toBeGreaterThan((SAMPLES / 2) * SYSTEM.length);
      expect(ttft_ms.count).toBe(streamed ? SAMPLES : 0);
      for (const { output } of session.outputs()) expect(output).toMatch(/^ ?[a-z]( [a-z]){7}$/);
      inputs.push(tokens.input);
    }
    // The second run finds more in the cache, and its prompts are still as long.
    expect(inputs[1]).toBe(inputs[0]);
  },
);

const TEXTS = Array.from({ length: SAMPLES }, (_, row) => `Text ${row} is about 東京${'!'.repeat(row)}`);
const RANKINGS = [0, 16, 32].map((at) => ({ query: TEXTS[at + 16] ?? TEXTS[0], documents: TEXTS.slice(at, at + 16) }));

// The server's metrics count neither API, so the test asks it for the usage of the same texts.
test.for([
  { api: 'embeddings', flags: ['--embeddings', '--pooling', 'mean'], bodies: [{ input: TEXTS }] },
  { api: 'rerank', flags: ['--reranking'], bodies: RANKINGS },
])("$api: every text is sent once, and the input tokens are the server's own", async ({ api, flags, bodies }) => {
  const box = llamaBox();
  box.write('texts.txt', TEXTS.join('\n'));
  const url = `${await startLlama(box, ...flags)}/v1/${api}`;
  let input = 0;
  for (const body of bodies) {
    const response = await fetch(url, { method: 'POST', body: JSON.stringify(body) });
    input += ((await response.json()) as { usage: { prompt_tokens: number } }).usage.prompt_tokens;
  }
  const { code, stderr, session } = await box.finish('--url', url, '--dataset', 'texts.txt', '--batch-size', 16);

  const { errors, samples, tokens, throughput, duration_s } = session.report();
  expect([code, errors, samples.completed], stderr).toEqual([0, [], 3]);
  expect(Number(throughput.inputs_per_s) * duration_s).toBeCloseTo(SAMPLES);
  expect(tokens).toMatchObject({ input, output: null, source: 'usage' });
});

test('completions: token ids are the prompt, with no token added', async () => {
  const box = llamaBox();
  box.write('ids.jsonl', '{"prompt": [101, 202, 203], "max_tokens": 3}\n');
  const { session } = await box.finish(
    '--url',
    await startLlama(box),
    '--api',
    'completions',
    '--dataset',
    'ids.jsonl',
  );
  expect(session.report().tokens).toMatchObject({ input: 3, output: 3 });
});
