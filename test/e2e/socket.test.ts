import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Box, fixture } from '../support/box.js';

const EXAMPLE = fileURLToPath(new URL('../../examples/socket_worker.py', import.meta.url));
const DONE = '{"id": ID, "output": "done"}';

/** Runs one sample for each script of steps. */
function play(box: Box, scripts: string[][], flags: (string | number)[] = [], address = '{socket}') {
  box.write('rows.jsonl', scripts.map((steps) => JSON.stringify({ steps })).join('\n'));
  const command = ['python3', fixture('line-worker.py'), address];
  return box.finish('--dataset', 'rows.jsonl', '--column', 'steps', ...flags, '--', ...command);
}

test('the example streams, and goes on after a sample that raises', async () => {
  const box = new Box();
  box.write('rows.jsonl', '{"text":"déjà vu"}\n{"text":7}\n{"text":"a\\nb c"}\n');
  const { code, session } = await box.finish(
    ...['--dataset', 'rows.jsonl', '--column', 'text', '--', 'python3', EXAMPLE, '{socket}'],
  );
  expect(code).toBe(1);
  expect(session.outputs()).toMatchObject([
    { output: 'DÉJÀ VU ', output_tokens: 2, ttft_ms: expect.any(Number), tpot_ms: expect.any(Number) },
    { error: { kind: 'worker_error', message: expect.stringContaining('AttributeError') } },
    { output: 'A B C ', status: 'completed' },
  ]);
  expect(session.report().tokens).toMatchObject({ input: null, output: 5, source: 'chunks' });
  await box.expectNothingLeft();
});

test('every form of answer is understood, in any order, over TCP', async () => {
  const scripts = [
    ['later', '{"id": ID, "chunk": "a"}', '{"id": ID, "output": "b", "input_tokens": 3, "output_tokens": 9}'],
    ['', '{"id": ID, "output": {"loss": NaN, "low": -Infinity, "text": "\\" NaN \\\\"}, "error": null}\r'],
    ['{"id": ID, "chunk": ""}', '{"id": ID}'],
    ['{"id": ID, "chunk": "half"}', '{"id": ID, "error": "Traceback:\\n  f()\\nCUDA out of memory.\\n"}'],
    ['{"id": ID, "error": ""}'],
  ];
  const { session } = await play(new Box(), scripts, ['--target', 'socket', '--concurrency', 2], '{port}');
  expect(session.outputs()).toMatchObject([
    { output: 'b', input_tokens: 3, output_tokens: 9, ttft_ms: expect.any(Number) },
    { output: '{"loss":null,"low":null,"text":"\\" NaN \\\\"}', output_tokens: null, ttft_ms: null },
    { status: 'completed', output: '', ttft_ms: null },
    { output: 'half', error: { kind: 'cuda_oom', message: 'CUDA out of memory.' } },
    { error: { kind: 'worker_error' } },
  ]);
});

test('a worker that dies or breaks the protocol goes down, and the reason is told', async () => {
  const reasons = {
    crash: /exit code 3.*\n.*the model fell over/,
    'loading…': /not a JSON object: loading…/,
    '{"id": 99}': /the id 99, which was not waiting/,
    'endless line': /a line longer than 64 MiB/,
    'endless reply': /reply to one request passed 64 MiB/,
  };
  const checks = Object.entries(reasons).map(async ([step, reason]) => {
    const { code, stdout, stderr, session } = await play(new Box(), [[step], [DONE]]);
    expect(code).toBe(1);
    expect(stdout + stderr).toMatch(reason);
    expect(session.outputs()[0]).toMatchObject({ status: 'failed', error: { kind: 'worker_died' } });
  });
  await Promise.all(checks);
});

test('a sample that times out gets its worker restarted', async () => {
  const box = new Box();
  const { session } = await play(box, [['later'], [DONE]], ['--timeout', '1s']);
  expect(session.outputs()).toMatchObject([{ error: { kind: 'timeout' } }, { output: 'done' }]);
  expect((await session.snapshot()).workers[0]?.restarts).toBe(1);
  await box.expectNothingLeft();
});
