import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { expect, inject, test } from 'vitest';
import { warningCodes } from '../support/box.js';
import { freePort, llamaBox } from './llama.js';

/** A box with a store of its own that holds the model `tiny`, and an Ollama that serves it until `stop`. */
async function ollamaBox() {
  const url = `http://127.0.0.1:${await freePort()}`;
  const box = llamaBox({ OLLAMA_HOST: url, OLLAMA_NO_CLOUD: '1', OLLAMA_CONTEXT_LENGTH: '256' });
  const PATH = [dirname(inject('ollama')), box.env.PATH].join(delimiter);
  Object.assign(box.env, { PATH, HOME: box.dir, OLLAMA_MODELS: join(box.dir, 'models') });
  const options = { cwd: box.dir, env: box.env };
  const server = spawn('ollama', ['serve'], { ...options, stdio: 'ignore' });
  await expect.poll(async () => (await fetch(url)).text()).toContain('Ollama');
  box.write('Modelfile', 'FROM ./tiny.gguf\nPARAMETER num_thread 1\n');
  await promisify(execFile)('ollama', ['create', 'tiny'], options);
  return { box, url, stop: () => Promise.all([once(server, 'exit'), server.kill()]) };
}

test('the ollama preset runs a dataset, with the counts that Ollama gives, and leaves nothing running', async () => {
  const { box, stop } = await ollamaBox();
  await stop();
  const flags = ['--model', 'tiny', '--dataset', 'prompts.jsonl', '--max-tokens', 20, '--concurrency', 4];
  const { code, stderr, session } = await box.finish('ollama', ...flags);
  expect(code, stderr).toBe(0);
  expect(session.report()).toMatchObject({ tokens: { output: 40 * 20, source: 'usage' }, tpot_ms: { count: 40 } });
  expect(warningCodes(session.report())).toEqual(['few_samples']);
  await box.expectNothingLeft();
});

test("Ollama's silent truncation of a prompt is warned of, and its tag latest is no other model", async () => {
  const { box, url } = await ollamaBox();
  const flags = ['--model', 'tiny', '--input-tokens', 2000, '--max-tokens', 4, '--samples', 2, '--tokenizer', 'none'];
  const { session } = await box.finish('--url', url, ...flags);
  expect(session.report().tokens.input).toBe(2 * 256);
  expect(warningCodes(session.report())).toEqual(['lengths_approximate', 'input_length_differs', 'few_samples']);
});

test('replies that Ollama ends for repeating a token fail with that cause, and are not held against the server', async () => {
  const { box, url } = await ollamaBox();
  const repeating = JSON.stringify({ temperature: 0, frequency_penalty: -100 });
  const { session } = await box.finish(
    '--url',
    url,
    '--dataset',
    'prompts.jsonl',
    '--max-tokens',
    100,
    '--extra-body',
    repeating,
  );
  expect(session.report()).toMatchObject({
    outcome: 'completed',
    errors: [{ kind: 'truncated', example: expect.stringContaining('30 repeats of a token') }],
  });
  expect(warningCodes(session.report())).not.toContain('worker_failing');
});
