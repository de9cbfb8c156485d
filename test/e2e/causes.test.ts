import { expect, test } from 'vitest';
import { Box, kill } from '../support/box.js';
import { torchrunEpilogue, traceback, vllmFailedStart } from '../support/death-logs.js';
import { scripted } from '../support/servers.js';

const asFile = (lines: string[]) => `${lines.join('\n')}\n`;

test('a job under torchrun fails with the error of its rank', async () => {
  const box = new Box();
  box.write('log', asFile([...traceback('KeyError: "labels"', 4, '[rank0]: '), ...torchrunEpilogue(0)]));
  const { session } = await box.finish('--', 'sh', '-c', 'cat log >&2; exit 1');
  expect(session.report().errors).toEqual([{ kind: 'exit_1', count: 1, example: 'exit code 1: KeyError: "labels"' }]);
});

test('a vLLM that cannot start is explained by its first error', async () => {
  const box = new Box();
  const error = 'ValueError: No available memory for the cache blocks. Try increasing `gpu_memory_utilization`.';
  box.write('log', asFile(vllmFailedStart(error)));
  const { stderr, session } = await box.finish('--', 'sh', '-c', 'cat log; exit 1', '{port}');
  expect(stderr).toContain(`Worker w0 died while starting: out of GPU memory, exit code 1. Its error: ${error}\n`);
  expect(session.report().failure).not.toContain('See root cause above');
});

test('an error after which a server went on serving is not blamed for its death', async () => {
  const box = new Box();
  box.write('log', asFile(traceback('torch.OutOfMemoryError: CUDA out of memory.')));
  const server = ['--', 'sh', '-c', 'cat log; trap "exit 3" USR1; "$@" & wait', '_', ...scripted().slice(1)];
  const session = await box.start('--duration', '1h', '--concurrency', 1, ...server);
  const { workers } = await session.until(({ elapsed_s }) => elapsed_s > 1);
  kill(workers[0]?.pid, 'SIGUSR1');
  expect((await session.ended()).failure).toMatch(/^Worker w0 died: exit code 3\. Its last output:/);
});
