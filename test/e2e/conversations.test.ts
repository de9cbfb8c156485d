import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { Box, kill } from '../support/box.js';
import { mockServer, type Seen, sse, token } from '../support/servers.js';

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
  await session.until(({ samples }) => samples.completed === 1);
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
