import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { llamaBox } from './llama.js';

const MAKE_MODEL = fileURLToPath(new URL('make-tiny-gguf.mjs', import.meta.url));
// A verdict needs a queue in most polls, which come once a second, so a step must outlast a poll or two that miss it.
const SWEEP = 'llama-cpp --model slow.gguf --sweep concurrency=1,2,4,8,16 --min-duration 8s --min-samples 8';

test("a sweep past llama-server's four slots shows the knee and names the server's queue", async () => {
  const box = llamaBox({ LLAMA_ARG_THREADS: '1' });
  // The tiny model answers so fast that the client would be the limit.
  execFileSync(process.execPath, [MAKE_MODEL, 'slow.gguf', '4', '256'], { cwd: box.dir });
  // Replies of one length would end together, and leave the queue empty until the next requests arrive.
  const lengths = ['--api', 'completions', '--input-tokens', 2, '--output-tokens', '16..32', '--tokenizer', 'none'];
  const { code, stdout, stderr, session } = await box.finish(...SWEEP.split(' '), ...lengths);
  expect(code, stderr).toBe(0);

  const { bottleneck, stages } = session.report();
  expect(bottleneck, stdout).toEqual({
    kind: 'server_queue',
    // On one busy core, batching may add nothing even below four.
    message: expect.stringMatching(
      /^The knee is at concurrency [124],.*the server's queue.*all 4 slots were busy.*\. Raise llama-server's --parallel\./,
    ),
  });
  expect(stdout).toContain(bottleneck?.message);
  const queued = stages.map((stage) => stage.bottleneck?.kind === 'server_queue');
  expect(queued, stdout).toEqual([false, false, false, true, true]);
  await box.expectNothingLeft();
});
