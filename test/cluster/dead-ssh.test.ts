import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, kill, readProc } from '../support/box.js';
import { useLocalSsh } from '../support/local-ssh.js';

/** On the first node it ignores SIGTERM and never ends. It holds a lock, so a second copy beside it would fail. */
const JOB = `exec 9>lock; flock -n 9 || exit 7; echo $TEST_NODE >>started
if [ $TEST_NODE = a ]; then trap '' TERM; while :; do sleep 1; done; fi`;

test('after the end of ssh, a job runs elsewhere only once its first copy is gone, and does not time out meanwhile', async () => {
  const box = new Box();
  const ssh = useLocalSsh(box);
  // The pipes stand for the network: the agent outlives the client, and sees only the end of its input.
  ssh.onLogin('a', 'export TEST_NODE=a; mkfifo in out; sh -c "$2" <in >out 2>/dev/null & cat out & exec cat - >in');
  ssh.onLogin('b', 'export TEST_NODE=b');
  const session = await box.start(
    '--hosts',
    'a,b',
    '--grace',
    '10s',
    '--timeout',
    '20s',
    '--',
    'sh',
    box.write('job.sh', JOB),
  );
  const started = () => readFileSync(join(box.dir, 'started'), { encoding: 'utf8', flag: 'a+' });
  await expect.poll(started).toBe('a\n');
  for (const pid of box.processes().filter((each) => readProc(each, 'cmdline').startsWith('cat\0')))
    kill(pid, 'SIGKILL');
  expect(await session.ended(60_000)).toMatchObject({ state: 'completed', exit_code: 0 });
  expect(started()).toBe('a\nb\n');
  await box.expectNothingLeft();
});
