import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { Box, fixture, kill, readProc, warningCodes } from '../support/box.js';
import { FILLED, JobBox } from '../support/job-box.js';
import { useLocalSsh } from '../support/local-ssh.js';

const SOCKET_WORKER = fileURLToPath(new URL('../../examples/socket_worker.py', import.meta.url));
const slotServer = (ms: number) => [
  process.execPath,
  fixture('slot-server.mjs'),
  '--port',
  '{port}',
  '--slots',
  8,
  '--ms',
  ms,
];

/** Two nodes that are both this machine. Their processes can tell which they are from TEST_NODE. */
function onNodes<Kind extends Box>(box: Kind) {
  const ssh = useLocalSsh(box);
  for (const host of ['a', 'b']) ssh.onLogin(host, `export TEST_NODE=${host}; echo -n 'Welcome {'`);
  return Object.assign(box, { ssh });
}

function agentOf(box: Box, host: string) {
  const isAgent = (pid: number) => readProc(pid, 'cmdline').split('\0')[1]?.endsWith('agent.js');
  return box.processes().find((pid) => isAgent(pid) && readProc(pid, 'environ').includes(`\0TEST_NODE=${host}\0`));
}

test.each([
  ['echo "ssh: no route to b" >&2; exit 255', /could not be started on b\. It said: ssh: no route to b\n.*ssh b true/],
  ['exec benchtop-is-not-installed', /benchtop or Node\.js was not found on b/],
  [`echo '{"event":"hello","version":"0.0.1"}'; exec cat >/dev/null`, /b has benchtop 0\.0\.1, and this machine has/],
  [`while sleep 0.1; do echo >&2; done & echo '{"event":"hello","version":"0.0.2"}'; wait`, /b has benchtop 0\.0\.2/],
])('a node whose login does %s is named, and nothing is started', async (login, message) => {
  const box = onNodes(new Box());
  box.ssh.onLogin('b', login);
  expect(await box.run('run', '--hosts', 'a,b', '--', 'true')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(message),
  });
  await box.expectNothingLeft();
});

test('a program or a folder that a node lacks is refused before any job fails', async () => {
  const box = onNodes(new Box());
  const refusal = (text: string) => ({ code: 2, stderr: expect.stringContaining(text) });
  expect(await box.run('run', '--hosts', 'a', '--', 'no-such-program')).toMatchObject(
    refusal('On a: The command "no-such-program"'),
  );
  expect(await box.run('run', '--hosts', 'a', '--cwd', 'gone', '--', 'true')).toMatchObject(
    refusal('On a: The working directory'),
  );
  await box.expectNothingLeft();
});

test("a lost node's requests run again on the other, and cost no retry", async () => {
  const box = onNodes(new Box());
  const session = await box.start('--hosts', 'a,b', '--samples', 40, '--concurrency', 2, '--', ...slotServer(200));
  await session.until(({ samples }) => samples.completed > 0);
  await session.control({ verb: 'pause' });
  kill(agentOf(box, 'b'), 'SIGKILL');
  await session.until(({ hosts, workers }) => hosts?.[1]?.state === 'lost' && workers[1]?.state === 'down');
  await expect(session.control({ verb: 'resume', worker: 'w1' })).rejects.toThrow('b is lost');
  await session.control({ verb: 'resume' });
  expect(await session.ended()).toMatchObject({ state: 'completed', exit_code: 0 });
  expect(session.report().samples).toMatchObject({ completed: 40, failed: 0, cancelled: 0 });
  expect(session.report().timing_source).toBe('kernel');
  expect(warningCodes(session.report()).filter((code) => /^(host|worker)_/.test(code))).toEqual(['host_lost']);
  expect(session.outputs().map(({ id }) => id)).toEqual([...Array(40).keys()]);
  expect(await box.ok('report', session.id)).toMatch(/^Nodes +a, b \(lost\)$/m);
  expect(await box.ok('report', session.id, '--format', 'markdown')).toContain('- **Nodes:** `a, b (lost)`');
  await box.expectNothingLeft();
});

test('the requests of an agent that was frozen are left out of the timings', async () => {
  const box = onNodes(new Box());
  const session = await box.start('--hosts', 'a', '--duration', '1h', '--concurrency', 2, '--', ...slotServer(300));
  await session.until(({ samples }) => samples.completed > 0);
  kill(agentOf(box, 'a'), 'SIGSTOP');
  await session.until(({ hosts }) => hosts?.[0]?.state === 'silent');
  kill(agentOf(box, 'a'), 'SIGCONT');
  await session.until(({ warnings }) => warnings.some(({ code }) => code === 'agent_stalled'));
  await session.control({ verb: 'stop' });
  const { samples, latency_ms } = session.report();
  expect(latency_ms.count).toBeLessThan(samples.completed);
  expect(warningCodes(session.report())).not.toContain('paused');
});

test('a resident worker on a node is served through its own socket, and is restarted there', async () => {
  const box = onNodes(new Box());
  box.write('rows.jsonl', '{"text":"déjà vu"}\n');
  const flags = ['--dataset', 'rows.jsonl', '--column', 'text', '--duration', '1h', '--rate', 20];
  const session = await box.start('--hosts', 'a', ...flags, '--', 'python3', SOCKET_WORKER, '{socket}');
  await session.until(({ samples }) => samples.completed > 0);
  await session.control({ verb: 'restart', worker: 'w0' });
  const before = (await session.snapshot()).samples.completed;
  await session.until(({ samples }) => samples.completed > before);
  await session.control({ verb: 'stop' });
  expect(session.outputs().at(-1)).toMatchObject({ output: 'DÉJÀ VU ', status: 'completed' });
  await box.expectNothingLeft();
});

test('a grid of servers restarts them on every node', async () => {
  const box = onNodes(new Box());
  const command = [...slotServer(0).slice(0, -1), '{ms}'];
  const { code, session } = await box.finish('--hosts', 'a,b', '--grid', 'ms=300,1', '--samples', 16, '--', ...command);
  expect(code).toBe(0);
  expect(session.report().configs).toMatchObject([{ outcome: 'completed' }, { outcome: 'completed' }]);
  expect(session.read('logs/w1.log').match(/--ms \d+/g)).toEqual(['--ms 300', '--ms 1']);
  await box.expectNothingLeft();
});

test('a waiting job gets the GPUs of one node, once no other session has reserved them there', async () => {
  const box = onNodes(JobBox.withGpus({}, {}, FILLED));
  await box.start('--name', 'first', '--gpus', 1, '--', ...box.job, 'first');
  await box.start('--name', 'second', '--hosts', 'a', '--wait', '--gpus-per-job', 2, '--', ...box.job, 'second');
  await box.expectWaiting('second', 'for 2 free GPUs of one node that no other session has reserved');
  box.release('first');
  await box.expectStarted('first:1', 'second:0,1');
  expect((await box.run('run', '--gpus', 'free', '--', 'true')).stderr).toContain('GPU 0 is reserved by another');
  box.release();
  await box.ok('wait', 'second');
  await box.expectNothingLeft();
});

test("an added job has its node's own variables, and the rest of those of whoever added it", async () => {
  const box = onNodes(JobBox.withGpus());
  box.ssh.onLogin('a', 'export CUDA_VISIBLE_DEVICES=7');
  const session = await box.start('--hosts', 'a', '--', ...box.job, 'first');
  Object.assign(box.env, { CUDA_VISIBLE_DEVICES: '0', LABEL: 'added' });
  await box.ok('add', session.id, '--', 'sh', '-c', 'echo "$LABEL:$CUDA_VISIBLE_DEVICES" >> started');
  box.release();
  await box.expectStarted('first:7', 'added:7');
  await session.ended();
});

test('a server that spans nodes dies as a whole when a later rank does', async () => {
  const box = onNodes(new Box());
  box.write(
    'rank.sh',
    'rank=$1; shift; [ $rank = 0 ] && exec "$@"; until [ -e die ]; do sleep 0.02; done; echo "RuntimeError: link down"; exit 3',
  );
  const session = await box.start(
    '--hosts',
    'a,b',
    '--nodes-per-worker',
    2,
    '--duration',
    '1h',
    '--',
    'sh',
    'rank.sh',
    '{node_rank}',
    ...slotServer(50),
  );
  expect((await session.until(({ samples }) => samples.completed > 0)).workers).toMatchObject([
    { host: 'a', hosts: ['a', 'b'] },
  ]);
  box.write('die', '');
  expect(await session.ended()).toMatchObject({
    state: 'failed',
    failure: expect.stringMatching(/exit code 3.*\[b\] RuntimeError/s),
  });
  await box.expectNothingLeft();
});
