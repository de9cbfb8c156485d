import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { kill } from '../support/box.js';
import { llamaBox } from './llama.js';

const MAKE_MODEL = fileURLToPath(new URL('make-tiny-gguf.mjs', import.meta.url));
const RUN =
  'llama-cpp --model slow.gguf --api completions --tokenizer none --seed 1 --input-tokens 2 --output-tokens 48';
// With one slot, seven of the eight requests wait for whole replies, so their first token comes late.
const LOAD = ['--concurrency', 8, '--samples', 32, '--warmup', 8];

test('a grid over --parallel survives a value that cannot start and a crash, and has the winner of separate runs', async () => {
  const box = llamaBox({ LLAMA_ARG_THREADS: '1' });
  execFileSync(process.execPath, [MAKE_MODEL, 'slow.gguf', '4', '256'], { cwd: box.dir });
  const flags = [...RUN.split(' '), ...LOAD];
  const grid = ['--grid', 'slots=1,9999,8,2', '--rank', 'ttft.p50'];
  const session = await box.start(...flags, ...grid, '--', '--parallel', '{slots}');
  const { engine_pid } = await session.until(
    ({ grid, stages }) => grid?.config === 2 && stages.at(-1)?.config === 2,
    120_000,
  );
  kill(engine_pid, 'SIGKILL');
  await box.expectNothingLeft();

  const stdout = await box.ok('continue');
  const { configs = [], best, stages } = session.report();
  expect(
    configs.map(({ outcome }) => outcome),
    stdout,
  ).toEqual(['completed', 'failed', 'completed', 'completed']);
  expect(configs[1]?.failure).toMatch(/died while starting/);
  expect(stages.filter(({ superseded }) => !superseded).map(({ samples }) => samples.completed)).toEqual([32, 32, 32]);

  const separate: [string, number][] = [];
  for (const slots of ['1', '8', '2']) {
    const alone = await box.finish(...flags, '--', '--parallel', slots);
    separate.push([slots, alone.session.report().ttft_ms.p50 ?? Number.NaN]);
  }
  const [[fastest] = []] = separate.sort(([, a], [, b]) => a - b);
  expect([configs[best?.config ?? -1]?.params.slots, fastest], stdout).toEqual(['8', '8']);
  expect(stdout).toMatch(
    /Its command.*:\n +llama-server --model slow.gguf --host \S+ --port \S+ --metrics --parallel 8\n/,
  );
  await box.expectNothingLeft();
});
