import { expect, test } from 'vitest';
import { warningCodes } from '../support/box.js';
import { ClusterBox, expectExit } from './cluster-box.js';

/** llama-server puts a start token before a prompt. */
const START_TOKENS = 1;
const ON_THREE_NODES = ['--salloc=-N3 --gpus-per-node=1', '--gpus', 'all'];

test('llama-servers on three nodes listen on loopback, get exact prompts, and are steered by key', async () => {
  const box = await ClusterBox.up();
  const load = '--api completions --input-tokens 40 --output-tokens 4 --rate 10 --duration 10m'.split(' ');
  const tmux = box.terminal(['run', ...box.llama(), ...ON_THREE_NODES, ...load]);
  const states = () => box.states(/^llama-server/);
  await expect.poll(() => box.published()?.workers.filter(({ completed }) => completed > 0)).toHaveLength(3);
  for (const node of box.cluster.nodes) {
    const sockets = (await box.cluster.ask(node, 'ss', '-Hltnp')).split('\n');
    const own = sockets.filter((line) => !/"(sshd|slurmd|slurmstepd)"/.test(line));
    expect(own).toEqual([expect.stringMatching(/ 127\.0\.0\.1:\d+ .*"llama-server"/)]);
  }

  await tmux.waitFor(/> *w0 /);
  tmux.keys('p');
  await tmux.waitFor(/w0 .*paused/);
  expect(states()).toEqual(['n1 stopped', 'n2 runs', 'n3 runs']);
  tmux.keys('r');
  await expect.poll(states).toEqual(['n1 runs', 'n2 runs', 'n3 runs']);
  tmux.keys('j');
  await tmux.waitFor(/> *w1 /);
  tmux.keys('x');
  await tmux.waitFor(/kill w1/i);
  tmux.keys('y');
  await tmux.waitFor(/w1 .*down/);
  expect(states()).toEqual(['n1 runs', 'n3 runs']);

  await box.ok('stop');
  expect(await tmux.waitFor(/\[exit \d+\]/)).toContain('[exit 0]');
  const session = box.only();
  const completed = session.outputs().filter(({ status }) => status === 'completed');
  expect(new Set(completed.map(({ worker }) => worker))).toEqual(new Set(['w0', 'w1', 'w2']));
  expect(new Set(completed.map(({ input_tokens }) => input_tokens))).toEqual(new Set([40 + START_TOKENS]));
  expect(session.report().samples.failed).toBe(0);
  await box.expectNothingLeft();
});

test.each(['kill -9', 'scancel'])('after %s no llama-server is left, and continue does the rest', async (ending) => {
  const box = await ClusterBox.up();
  // At three a second, the first run is far from done when it is ended.
  const load = ['--input-tokens', 16, '--output-tokens', 8, '--samples', 60];
  const run = box.run('run', ...box.llama(), ...ON_THREE_NODES, ...load, '--rate', 3);
  await expect.poll(() => box.published()?.workers.filter(({ completed }) => completed > 0)).toHaveLength(3);
  if (ending === 'scancel') await box.cluster.ask('login', 'scancel', '1');
  else box.killEngine();
  await expectExit(run, ending === 'scancel' ? 0 : 1);
  await box.expectNothingLeft();
  const report = JSON.parse(await box.ok('report', '--json'));
  expect(report).toMatchObject({ outcome: ending === 'scancel' ? 'stopped' : 'interrupted', samples: { failed: 0 } });
  expect(warningCodes(report).includes('allocation_ended')).toBe(ending === 'scancel');

  await box.ok('continue');
  box.expectEachCompletedOnce(60);
  await box.expectNothingLeft();
});

test('over ssh, all nodes share the requests to one running server', async () => {
  const box = await ClusterBox.up();
  const flags = await box.mock(30);
  const before = Date.now() / 1000;
  await box.ok('run', '--hosts', 'n1,n2,n3', '--concurrency', 3, ...flags);
  const requests = box.lines('requests').map((line) => line.split(' '));
  expect(new Set(requests.map(([node]) => node))).toEqual(new Set(box.cluster.nodes));
  expect(requests.map(([, prompt]) => prompt).sort()).toEqual(Array.from({ length: 30 }, (_, row) => `p${row}`).sort());
  box.expectEachCompletedOnce(30);
  for (const { sent_at, ttft_ms, latency_ms } of box.only().outputs()) {
    expect(sent_at).toBeGreaterThan(before);
    expect(ttft_ms).toBeGreaterThan(0);
    expect(sent_at + latency_ms / 1000).toBeLessThan(Date.now() / 1000);
  }
  await box.expectNothingLeft();
});

test('a grid of llama-servers restarts them on every node, and ranks the configurations per GPU', async () => {
  const box = await ClusterBox.up();
  const load = '--api completions --input-tokens 8 --output-tokens 4 --samples 12 --concurrency 6'.split(' ');
  await box.ok('run', ...box.llama(), ...ON_THREE_NODES, ...load, '--grid', 'slots=1,2', '--', '--parallel', '{slots}');

  const session = box.only();
  const ranked = { outcome: 'completed', result: { efficiency: { per: 'gpu', count: 3 } } };
  expect(session.report().configs).toMatchObject([ranked, ranked]);
  expect(new Set(session.outputs().map(({ stage, host }) => `${stage} ${host}`)).size).toBe(6);
  await box.expectNothingLeft();
});
