import { expect, test } from 'vitest';
import { warningCodes } from '../support/box.js';
import { llamaBox, startLlama } from './llama.js';

/** llama-server puts a start token before a prompt. */
const START_TOKENS = 1;

test.each([16, 600])("the server's tokenizer makes a prompt of exactly %i tokens", async (length) => {
  const box = llamaBox({ KEY: 'key-5f1c9a77' });
  const url = await startLlama(box, '--api-key', 'key-5f1c9a77');
  const flags = ['--api', 'completions', '--input-tokens', length, '--output-tokens', 4, '--samples', 8];
  const { session } = await box.finish('--url', url, '--api-key-env', 'KEY', ...flags);
  expect(session.outputs().map(({ input_tokens }) => input_tokens)).toEqual(Array(8).fill(length + START_TOKENS));
  expect(warningCodes(session.report())).toEqual(['few_samples']);
});

test('a server that benchtop started counts the replies that came without usage, before it is ended', async () => {
  const box = llamaBox({ LLAMA_ARG_THREADS: '1' });
  const flags = ['--input-tokens', 16, '--output-tokens', 12, '--samples', 8];
  const noUsage = ['--extra-body', '{"stream_options": null}'];
  const { session } = await box.finish('llama-cpp', '--model', 'tiny.gguf', ...flags, ...noUsage);
  expect(session.report().tokens).toMatchObject({ input: 8 * 16, output: 8 * 12, source: 'tokenizer' });
  expect(warningCodes(session.report())).toEqual(['few_samples']);
  await box.expectNothingLeft();
});
