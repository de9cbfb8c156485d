import { test } from 'vitest';
import { llamaBox } from './llama.js';

const COMMAND = 'run llama-cpp --model tiny.gguf --dataset prompts.jsonl --concurrency 12 --duration 5m';

test("llama-server's own queue shows at 80×24 when the concurrency exceeds its four slots", async () => {
  const box = llamaBox({ LLAMA_ARG_THREADS: '1' });
  const terminal = box.terminal([...COMMAND.split(' '), '--max-tokens', 200, '--ignore-eos']);
  await terminal.waitFor(/w0 +busy +\d+ +\d\d:\d\d +12 in flight +[1-8] waiting/, 60_000);
  const session = await box.latest();
  await session.until(({ workers }) => workers[0]?.server?.source === 'llamacpp');

  await session.control({ verb: 'hold' });
  await terminal.waitFor(/w0 +held +\d+ +\d\d:\d\d +0 in flight +0 waiting/, 60_000);
  await session.control({ verb: 'stop' });
  await terminal.waitFor('[exit 0]');
  await box.expectNothingLeft();
});
