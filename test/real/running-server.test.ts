import { expect, test } from 'vitest';
import { llamaBox, serverTokens, startLlama } from './llama.js';

const MAX_TOKENS = 8;
const KEY = 'right-key-5f1c9a';

// llama-server closes a connection just after a streamed reply, so many short requests meet stale ones.
test.for([
  { name: 'chat, streamed', flags: [], streamed: true, samples: 2000 },
  { name: 'completions, streamed', flags: ['--api', 'completions'], streamed: true, samples: 300 },
  { name: 'chat, whole', flags: ['--no-stream'], streamed: false, samples: 300 },
  { name: 'completions, whole', flags: ['--api', 'completions', '--no-stream'], streamed: false, samples: 300 },
])(
  "$name: none of $samples samples fails, and the token totals are the server's own",
  async ({ flags, streamed, samples }) => {
    const box = llamaBox();
    // The server's counter leaves out prompt tokens that it found in its cache.
    const url = await startLlama(box, '--metrics', '--no-cache-prompt');
    const before = await serverTokens(url);
    const load = ['--samples', samples, '--concurrency', 8, '--max-tokens', MAX_TOKENS];
    const { code, stderr, session } = await box.finish('--url', url, '--dataset', 'prompts.jsonl', ...load, ...flags);
    const after = await serverTokens(url);

    const report = session.report();
    expect(report.errors).toEqual([]);
    expect(code, stderr).toBe(0);
    expect(report.samples).toMatchObject({
      issued: samples,
      completed: samples,
      failed: 0,
      cancelled: 0,
      disturbed: 0,
    });
    expect(report.model).toBe('tiny.gguf');
    expect(report.tokens).toMatchObject({
      input: after.input - before.input,
      output: after.output - before.output,
      source: 'usage',
    });
    expect(report.tokens.output).toBe(samples * MAX_TOKENS);
    expect(report.latency_ms.count).toBe(samples);
    expect(report.ttft_ms.count).toBe(streamed ? samples : 0);
    for (const { output } of session.outputs())
      expect(output).toMatch(new RegExp(`^ ?[a-z]( [a-z]){${MAX_TOKENS - 1}}$`));
  },
);

async function runWithKey(key: string) {
  const box = llamaBox({ TEST_API_KEY: key });
  const url = await startLlama(box, '--api-key', KEY);
  return box.finish(
    '--url',
    url,
    '--api-key-env',
    'TEST_API_KEY',
    '--dataset',
    'prompts.jsonl',
    '--max-tokens',
    MAX_TOKENS,
  );
}

test('a wrong API key gives a message with the next step, and no stack trace', async () => {
  const { code, stdout, stderr, session } = await runWithKey('wrong-key-77d0e2');
  expect(code).toBe(1);
  expect(stderr).toContain('401');
  expect(stderr).toMatch(/TEST_API_KEY|--api-key-env/);
  expect(stdout + stderr).not.toMatch(/^\s+at |wrong-key-77d0e2/m);
  expect(session.report()).toMatchObject({ outcome: 'failed', samples: { completed: 0 } });
});

test('the right API key is accepted, and is neither shown nor stored', async () => {
  const { code, stdout, stderr, session } = await runWithKey(KEY);
  expect(code, stderr).toBe(0);
  expect(session.report().samples).toMatchObject({ issued: 40, completed: 40 });
  const files = ['runtime_settings.json', 'result_summary.json', 'outputs.jsonl', 'events.db'];
  for (const text of [stdout, stderr, ...files.map((name) => session.read(name))]) expect(text).not.toContain(KEY);
});

test('replies that the end of the context cuts short are warned of', async () => {
  const box = llamaBox();
  const url = await startLlama(box, '--ctx-size', '1024');
  const flags = ['--dataset', 'prompts.jsonl', '--samples', 2, '--output-tokens', 2000];
  const { session } = await box.finish('--url', url, ...flags);
  expect(session.report().warnings).toContainEqual({
    code: 'output_length_differs',
    message: expect.stringContaining('2 shorter replies out of 2'),
  });
});
