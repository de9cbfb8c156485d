import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { Box, fixture, kill, warningCodes } from '../support/box.js';
import { cachedStream, mockServer, type Seen, sse, token } from '../support/servers.js';

const messagesOf = ({ body }: Seen) => body.messages as { role: string; content: string }[];
const history = (seen: Seen) => messagesOf(seen).map(({ content }) => content);
const USAGE = { choices: [], usage: { prompt_tokens: 900, completion_tokens: 1 } };

/** Answers "a1" with "re a1". */
function reply(response: ServerResponse, seen: Seen) {
  response.end(sse(token(`re ${history(seen).at(-1)}`, 'stop'), USAGE, '[DONE]'));
}

/** Writes conversations of three turns: a0, a1 and a2 for the name a. */
function writeTurns(box: Box, ...names: string[]) {
  const rows = names.map((name) => JSON.stringify({ turns: [0, 1, 2].map((turn) => `${name}${turn}`) }));
  return ['--multi-turn', '--dataset', box.write('turns.jsonl', rows.join('\n'))];
}

test('each turn carries the real replies, stays on its server, and keeps its slot while the user thinks', async () => {
  const box = new Box();
  const servers = [await mockServer(reply), await mockServer(reply)];
  const urls = servers.flatMap(({ url }) => ['--url', url]);
  const load = ['--concurrency', 2, '--think-time', '100ms..150ms'];
  const { code, stdout, session } = await box.finish(...urls, ...writeTurns(box, 'a', 'b', 'c'), ...load);

  expect([code, stdout]).toEqual([0, expect.stringMatching(/Conversations +3 of 3 completed/)]);
  const sent = servers.map(({ requests }) => requests.map(history));
  expect(sent.flat()).toContainEqual(['c0', 're c0', 'c1', 're c1', 'c2']);
  for (const name of 'abc')
    expect(sent.map((each) => each.filter(([first]) => first === `${name}0`).length).sort()).toEqual([0, 3]);
  const turnsOf = (number: number) => session.outputs().filter(({ conversation }) => conversation === number);
  const endOf = ({ sent_at, latency_ms }: { sent_at: number; latency_ms: number }) => sent_at + latency_ms / 1000;
  expect(turnsOf(0).map(({ turn, row }) => [turn, row])).toEqual([0, 1, 2].map((turn) => [turn, 0]));
  expect(turnsOf(0)[1].sent_at - endOf(turnsOf(0)[0])).toBeGreaterThan(0.099);
  expect(turnsOf(2)[0].sent_at).toBeGreaterThan(Math.min(endOf(turnsOf(0)[2]), endOf(turnsOf(1)[2])));
});

test('a rate starts conversations, and a count of samples cuts only the last one short', async () => {
  const box = new Box();
  const { url } = await mockServer(reply);
  const load = ['--rate', 20, '--arrival', 'constant', '--samples', 10];
  const { session } = await box.finish('--url', url, '--turns', 4, '--tokenizer', 'none', ...load);
  const outputs = session.outputs();
  expect([0, 1, 2].map((number) => outputs.filter((each) => each.conversation === number).length)).toEqual([4, 4, 2]);
  const dueS = outputs.filter(({ turn }) => turn === 0).map((each) => each.sent_at - each.schedule_lag_ms / 1000);
  expect(dueS[2] - dueS[0]).toBeCloseTo(0.1, 2);
});

test('a retried turn goes on, a failed one ends its conversation, and continue takes that up again', async () => {
  const box = new Box();
  const refusals = new Map([
    ['a1', [503]],
    ['b1', [400, 400]],
  ]);
  const { url, requests } = await mockServer((response, seen) => {
    const status = refusals.get(history(seen).at(-1) ?? '')?.shift();
    if (status === undefined) reply(response, seen);
    else response.writeHead(status).end('{"error": {"message": "the request exceeds the available context size"}}');
  });
  const { session } = await box.finish('--url', url, ...writeTurns(box, 'a', 'b'), '--retries', 1);
  expect(session.report()).toMatchObject({
    samples: { issued: 5, completed: 4, failed: 1 },
    conversations: { started: 2, completed: 1, turns_not_sent: 1 },
    errors: [{ kind: 'context_exceeded' }],
  });
  expect((await box.run('continue')).stderr).toContain('Nothing is left');

  await box.ok('continue', '--retry-failed');
  expect(history(requests.at(-1) as Seen)).toEqual(['b0', 're b0', 'b1', 're b1', 'b2']);
  expect(session.report().conversations).toEqual({ started: 2, completed: 2, turns_not_sent: 0 });
  expect(session.outputs().filter(({ disturbed }) => disturbed)).toMatchObject([{ conversation: 1, turn: 1 }]);
  expect(warningCodes(session.report())).toContain('turns_resumed');
  expect(warningCodes(session.report())).not.toContain('paused');
});

test('conversations come through a pause and a crash, each turn completed once with its history', async () => {
  const box = new Box();
  let hangs = true;
  const { url, requests } = await mockServer((response, seen) => {
    if (!hangs || history(seen).at(-1) !== 'a1') reply(response, seen);
  });
  const flags = [...writeTurns(box, 'a', 'b', 'c', 'd'), '--concurrency', 2, '--think-time', '300ms'];
  const session = await box.start('--url', url, ...flags);
  await session.until(({ samples }) => samples.completed >= 2);
  await session.control({ verb: 'pause' });
  await session.control({ verb: 'resume' });
  const { engine_pid } = await session.until(({ samples }) => samples.completed >= 5);
  // The engine writes what it has before it answers this.
  await session.inspect({ about: 'sample', id: 0 });
  kill(engine_pid, 'SIGKILL');
  await session.ended();
  hangs = false;

  await box.ok('continue');
  const expected = [...'abcd'].flatMap((name) => [0, 1, 2].map((turn) => `re ${name}${turn}`));
  expect(
    session
      .outputs()
      .map(({ output }) => output)
      .sort(),
  ).toEqual(expected);
  for (const name of 'abcd')
    expect(requests.map(history)).toContainEqual([`${name}0`, `re ${name}0`, `${name}1`, `re ${name}1`, `${name}2`]);
});

test('a conversation moves when its server is stopped, and each step of a sweep has conversations of its own', async () => {
  const box = new Box();
  const servers = [await mockServer(reply), await mockServer(reply)];
  const urls = servers.flatMap(({ url }) => ['--url', url]);
  const session = await box.start(...urls, ...writeTurns(box, 'a'), '--think-time', '1s');
  await session.until(({ samples, thinking }) => samples.completed === 1 && thinking === 1);
  await session.control({ verb: 'stop', worker: 'w0' });
  await session.ended();
  expect(history(servers[1]?.requests.at(-1) as Seen)).toHaveLength(5);

  const sweep = await box.finish(
    ...urls,
    '--turns',
    2,
    '--tokenizer',
    'none',
    '--sweep',
    'concurrency=1,2',
    '--samples',
    4,
  );
  const places = sweep.session.outputs().map(({ stage, conversation, turn }) => `${stage} ${conversation} ${turn}`);
  expect(places.sort()).toEqual(['0 0 0', '0 0 1', '0 1 0', '0 1 1', '1 2 0', '1 2 1', '1 3 0', '1 3 1']);
});

const SYNTHETIC = ['--tokenizer', 'none', '--input-tokens', 200];

test('no conversation is lost to a server that always fails, while another works', async () => {
  const servers = [await mockServer((response) => response.writeHead(500).end()), await mockServer(reply)];
  const urls = servers.flatMap(({ url }) => ['--url', url]);
  const { session } = await new Box().finish(...urls, '--turns', 2, ...SYNTHETIC, '--samples', 16, '--retries', 1);
  expect(session.report().conversations).toEqual({ started: 8, completed: 8, turns_not_sent: 0 });
});

test('a server that refuses every first turn ends the session, as it does without conversations', async () => {
  const { url } = await mockServer((response) => response.writeHead(400).end('{"error": "over the context length"}'));
  const { session } = await new Box().finish('--url', url, '--turns', 3, ...SYNTHETIC, '--duration', '1m');
  expect(session.report()).toMatchObject({ outcome: 'failed', errors: [{ kind: 'http_400' }] });
});

test('a turn that has waited for its paused worker is disturbed', async () => {
  const box = new Box();
  const server = ['--', process.execPath, fixture('scripted-server.mjs'), '--port', '{port}'];
  const load = ['--workers', 2, '--concurrency', 2, '--think-time', '300ms', '--samples', 40];
  const session = await box.start('--turns', 20, '--tokenizer', 'none', ...load, ...server);
  const completesMore = async (worker: number, turns: number) => {
    const count = ({ workers }: Snapshot) => workers[worker]?.completed ?? 0;
    const before = count(await session.snapshot());
    await session.until((snapshot) => count(snapshot) >= before + turns);
  };
  await completesMore(0, 1);
  await session.control({ verb: 'pause', worker: 'w0' });
  await completesMore(1, 3);
  await session.control({ verb: 'resume', worker: 'w0' });
  await completesMore(0, 1);
  await session.control({ verb: 'stop' });
  await session.ended();
  const disturbed = session.outputs().filter((each) => each.disturbed);
  expect([...new Set(disturbed.map(({ worker }) => worker))]).toEqual(['w0']);
});

test('a reply that is all reasoning goes into the history, and any other without its reasoning', async () => {
  const box = new Box();
  const { url, requests } = await mockServer((response, _, index) => {
    const thought = { choices: [{ delta: { reasoning_content: 'hm' } }] };
    response.end(sse(thought, token(index === 0 ? 'yes' : '', 'stop'), USAGE, '[DONE]'));
  });
  await box.finish('--url', url, ...writeTurns(box, 'a'));
  expect(history(requests.at(-1) as Seen)).toEqual(['a0', 'yes', 'a1', 'hm', 'a2']);
});

test('a history that the server cuts short is warned of, and so is a second pass over a file', async () => {
  const { url } = await mockServer(reply);
  const box = new Box();
  const codesOf = async (...flags: (string | number)[]) =>
    warningCodes((await box.finish('--url', url, ...flags)).session.report());
  const [cut, once, twice] = await Promise.all([
    codesOf('--turns', 2, ...SYNTHETIC, '--samples', 2),
    codesOf(...writeTurns(box, 'a')),
    codesOf(...writeTurns(box, 'a'), '--samples', 6),
  ]);
  expect([cut, once, twice]).toEqual([
    expect.arrayContaining(['input_length_differs']),
    ['few_samples'],
    ['warm_cache', 'few_samples'],
  ]);
});

test('each turn has its hit rate, and compare names the settings of conversations', async () => {
  const { url } = await mockServer((response, seen) => response.end(cachedStream(history(seen).length > 1 ? 80 : 0)));
  const box = new Box();
  const run = async (...flags: (string | number)[]) =>
    (await box.finish('--url', url, '--tokenizer', 'none', '--input-tokens', 4, '--samples', 6, ...flags)).session;
  const [a, b] = await Promise.all([run('--turns', 2), run('--turns', 3, '--think-time', '1ms')]);
  expect(a.report().groups.map(({ tokens }) => tokens.cache_hit_rate)).toEqual([0, 0.8]);
  const { settings, warnings } = JSON.parse(await box.ok('compare', a.id, b.id, '--json'));
  expect(settings).toMatchObject([{ setting: '--turns', a: '2', b: '3' }, { setting: '--think-time' }]);
  expect(warnings[0].message).toContain('--turns and --think-time');
});

test('a step starts conversations at its rate, and thinking users who fill --concurrency are named', async () => {
  const { url } = await mockServer(reply);
  const box = new Box();
  const run = async (...flags: (string | number)[]) =>
    (await box.finish('--url', url, '--tokenizer', 'none', '--input-tokens', 4, ...flags)).session;
  const [swept, capped] = await Promise.all([
    run('--turns', 10, '--samples', 200, '--sweep', 'rate=20,21', '--seed', 1),
    run('--turns', 2, '--samples', 16, '--rate', 50, '--concurrency', 2, '--think-time', '300ms'),
  ]);
  const starts = swept.outputs().filter(({ stage, turn }) => stage === 0 && turn === 0);
  const dueS = starts.map((each) => each.sent_at - each.schedule_lag_ms / 1000);
  // Twenty gaps add up to a second, and the last of them is not used.
  expect(dueS.at(-1) - dueS[0]).toSatisfy((spanS: number) => spanS > 0.8 && spanS <= 1);
  expect(capped.report().warnings.find(({ code }) => code === 'client_lag')?.message).toContain('--concurrency held');
});
