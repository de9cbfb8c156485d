import { expect, test } from 'vitest';
import { llamaBox, startLlama } from './llama.js';

const TURNS = ['--turns', 4, '--input-tokens', 40, '--tokenizer', 'none', '--max-tokens', 8];

test('later turns come from the prompt cache, unless the server has it turned off', async () => {
  const box = llamaBox();
  const run = async (...serverFlags: string[]) => {
    const url = await startLlama(box, '--ctx-size', '16384', ...serverFlags);
    const { code, stderr, session } = await box.finish('--url', url, ...TURNS, '--samples', 8, '--concurrency', 1);
    expect(code, stderr).toBe(0);
    const { groups } = session.report();
    expect(groups.map(({ group, ttft_ms }) => [group, ttft_ms.count])).toEqual([...'0123'].map((turn) => [turn, 2]));
    return session.outputs().slice(0, 4);
  };
  const cached = await run();
  for (const turn of [1, 2, 3]) {
    expect(cached[turn].input_tokens).toBeGreaterThan(cached[turn - 1].input_tokens);
    expect(cached[turn].cached_tokens).toBeGreaterThanOrEqual(cached[turn - 1].input_tokens - 1);
  }
  expect((await run('--no-cache-prompt')).map(({ cached_tokens }) => cached_tokens)).toEqual([0, 0, 0, 0]);
});

test('a conversation that outgrows the context fails by name', async () => {
  const box = llamaBox();
  const url = await startLlama(box, '--ctx-size', '2048');
  const { session } = await box.finish('--url', url, ...TURNS, '--samples', 4);
  const { errors, conversations } = session.report();
  expect(errors).toMatchObject([{ kind: 'context_exceeded', count: 1 }]);
  expect(conversations).toMatchObject({ started: 1, completed: 0 });
});
