import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Box, kill, readProc, stateOf } from '../support/box.js';
import { startChild } from '../support/children.js';
import { useLocalSsh } from '../support/local-ssh.js';
import { NvmlStandIn, type StandInGpu } from '../support/nvml.js';

const REFUSED = 'echo "Connection refused" >&2; exit 255';

/** Each node has GPUs of its own, and its login notes the PID of the process that stands for ssh. */
function lab(gpusByHost: Record<string, StandInGpu[]>) {
  const box = new Box({ SLURM_JOB_ID: undefined });
  const ssh = useLocalSsh(box);
  const nodes = new Map<string, { nvml: NvmlStandIn; login: string }>();
  for (const [host, gpus] of Object.entries(gpusByHost)) {
    const nvml = new NvmlStandIn();
    onTestFinished(() => nvml.remove());
    nvml.script({ gpus });
    const exports = Object.entries(nvml.env).map(([name, value]) => `export ${name}='${value}'\n`);
    nodes.set(host, { nvml, login: `${exports.join('')}export NODE_OF_TEST=${host}; echo $PPID > ${box.dir}/client` });
    ssh.onLogin(host, nodes.get(host)?.login ?? '');
  }
  const agentOn = (host: string) =>
    box
      .processes()
      .find(
        (pid) =>
          /^[^\0]*node\0[^\0]*agent\.js/.test(readProc(pid, 'cmdline')) &&
          readProc(pid, 'environ').includes(`NODE_OF_TEST=${host}\0`),
      );
  const clientPid = () => Number(readFileSync(join(box.dir, 'client'), 'utf8'));
  return { box, ssh, nodes, agentOn, clientPid };
}

test('one reading has every node, with the cause for one that cannot be reached', async () => {
  const { pid } = startChild(['sleep', '601']);
  const { box, ssh } = lab({ n10: [{ util: 22, pids: [pid] }], n9: [{ util: 11, pids: [pid] }, {}] });
  ssh.onLogin('down', REFUSED);
  const seen = JSON.parse(await box.ok('top', '--hosts', 'n10,down,n9', '--json'));
  expect(seen.nodes).toMatchObject([
    { host: 'down', state: 'unreachable', cause: expect.stringContaining('Connection refused'), host_use: null },
    { host: 'n9', state: 'up', cause: null, sampler: { state: 'ok' } },
    { host: 'n10', state: 'up' },
  ]);
  expect(seen.gpus).toMatchObject([
    { host: 'n9', gpu_id: 0, util_percent: 11, processes: [{ pid }] },
    { host: 'n9', gpu_id: 1 },
    { host: 'n10', gpu_id: 0, util_percent: 22 },
  ]);
  const page = await box.ok('top', '--hosts', 'n10,down,n9');
  expect(page).toMatch(/2 of 3 nodes up[\s\S]*down unreachable: .*Connection refused[\s\S]*Processes: 2/);
  expect(page).toMatch(new RegExp(`n9 +0 +${pid} .*yours +sleep 601\n +n10 +0 +${pid} `));
  await box.expectNothingLeft();
});

test('a slow node holds nothing up, a lost one comes back, and quitting leaves nothing', async () => {
  const { box, ssh, nodes, agentOn } = lab({ a: [{ util: 11 }], b: [{ util: 22 }] });
  ssh.onLogin('slow', 'exec sleep 600');
  const top = box.terminal(['top', '--hosts', 'a,b,slow'], { columns: 120, rows: 30 });
  await top.waitFor(/2 of 3 nodes up[\s\S]*slow connecting[\s\S]*11%[\s\S]*22%/);
  kill(agentOn('b'), 'SIGTERM');
  await top.waitFor('b lost: its agent got SIGTERM');
  nodes.get('a')?.nvml.script({ gpus: [{ util: 33 }] });
  nodes.get('b')?.nvml.script({ gpus: [{ util: 44 }] });
  await top.waitFor(/2 of 3 nodes up[\s\S]*33%[\s\S]*44%/);
  const frozen = agentOn('a');
  kill(frozen, 'SIGSTOP');
  await top.waitFor('a silent');
  top.keys('q');
  await top.waitFor('[exit 0]');
  kill(frozen, 'SIGCONT');
  await box.expectNothingLeft();
});

test("a node's agent signals its process after a yes, and ends when top is killed", async () => {
  const child = startChild(['sleep', '601']);
  const { box, agentOn, clientPid } = lab({ a: [{ pids: [child.pid] }] });
  const top = box.terminal(['top', '--hosts', 'a'], { columns: 120 });
  await top.waitFor(new RegExp(`> a +0 +${child.pid} .*sleep 601`));
  top.keys('p');
  await top.waitFor(`Pause process ${child.pid} on a (sleep 601)?`);
  expect(stateOf(child.pid)).toBe('S');
  top.keys('y');
  await top.waitFor(`a: Process ${child.pid} is paused.`);
  expect(stateOf(child.pid)).toBe('T');

  // The process has the same PID here, so only a frozen agent shows that top itself sends no signal.
  const agent = agentOn('a');
  top.keys('x');
  await top.waitFor(`Kill process ${child.pid} on a`);
  kill(agent, 'SIGSTOP');
  await top.waitFor('a silent');
  top.keys('y');
  await top.waitFor('does not answer, so nothing was done');
  expect(stateOf(child.pid)).toBe('T');
  kill(agent, 'SIGCONT');

  await top.waitFor('1 of 1 node up');
  kill(clientPid(), 'SIGKILL');
  await box.expectNothingLeft();
});

test("a session's worker on a node is paused through its session", async () => {
  const { box, ssh, nodes } = lab({ a: [{}] });
  const session = await box.start('--hosts', 'a', '--gpus', 'all', '--', 'sleep', 600);
  const pid = (await session.until(({ workers }) => workers[0]?.pid)).workers[0]?.pid ?? 0;
  nodes.get('a')?.nvml.script({ gpus: [{ pids: [pid] }] });
  const top = box.terminal(['top', '--hosts', 'a'], { columns: 120 });
  await top.waitFor(`${session.id} w0`);
  top.keys('G', 'p');
  await top.waitFor(`Pause worker w0 of ${session.id}`);
  top.keys('y');
  await session.until(({ workers }) => workers[0]?.state === 'paused');
  await expect.poll(() => stateOf(pid)).toBe('T');

  // Under another name for the node, top cannot tell the session, and does not go behind its back.
  ssh.onLogin('alias', nodes.get('a')?.login ?? '');
  const other = box.terminal(['top', '--hosts', 'alias'], { columns: 120 });
  await other.waitFor(new RegExp(`${pid} .*a session`));
  other.keys('G', 'x');
  await other.waitFor(`Process ${pid} on alias belongs to a session.`);
});

test('doctor checks each node, and names every one that fails', async () => {
  const { box, ssh, nodes } = lab({ a: [{}, { lost: true }] });
  ssh.onLogin('down', REFUSED);
  ssh.onLogin('bare', 'echo "benchtop: not found" >&2; exit 127');
  ssh.onLogin('old', `echo '{"event":"hello","version":"0.0.1"}'; exec sleep 600`);
  const { code, stdout } = await box.run('doctor', '--hosts', 'a,down,bare,old');
  expect(stdout).toMatch(
    /On a:\nok +agent .*same benchtop.*\nok +Node.js +\d.*\nwarn +GPUs +2 GPUs.*\n +GPU 1 cannot be read/,
  );
  expect(stdout).toMatch(
    /round trip +\d.*\n[\s\S]*ok +clock .*\nok +directory .*\nok +processes +one was started, paused and killed/,
  );
  expect(stdout).toMatch(/On down:\nfail +agent .*Connection refused\n +Check that .*ssh down true/);
  expect(stdout).toMatch(/On bare:\nfail +agent .*was not found on bare.*\n +Install benchtop/);
  expect(stdout).toMatch(/On old:\nfail +agent +old has benchtop 0.0.1.*\n +Install the same/);
  expect(stdout).toContain('Sessions cannot run on these nodes. Fix: bare, down, old.');
  expect(code).toBe(1);
  nodes.get('a')?.nvml.script({ initStatus: 9 });
  expect(await box.ok('doctor', '--hosts', 'a')).toMatch(
    /warn +GPUs +the NVIDIA driver[\s\S]*Sessions can run on these nodes/,
  );
  await box.expectNothingLeft();
});

test('the flags are checked, and inside an allocation doctor mentions --slurm', async () => {
  const { box } = lab({});
  for (const [args, message] of [
    [['top', '--slurm'], 'there is none'],
    [['doctor', '--slurm', '--hosts', 'a'], 'do not go together'],
    [['top', '--hosts', 'a,a'], 'different machines'],
  ] as const)
    expect(await box.run(...args)).toMatchObject({ code: 2, stderr: expect.stringContaining(message) });
  box.env.SLURM_JOB_ID = '7';
  expect(await box.ok('doctor')).toMatch(/note +Slurm +this is inside job 7\n.*doctor --slurm/);
});
