import { expect, test } from 'vitest';
import { Box, fixture } from '../support/box.js';
import { GOOD_STREAM, mockServer, scripted } from '../support/servers.js';

function slots(count: number, ms: number) {
  return ['--', process.execPath, fixture('slot-server.mjs'), '--port', '{port}', '--slots', count, '--ms', ms];
}

test('--find-max lands on the capacity of a server, and names the stages on either side', async () => {
  const box = new Box();
  // A request that has to wait for one of the 20 slots takes twice as long.
  const flags = ['--find-max', 'concurrency=4..64', '--slo', 'latency<1150ms', '--duration', '300ms'];
  const { code, stdout, session } = await box.finish(...flags, ...slots(20, 600));
  const { max_load, stages } = session.report();
  expect([code, max_load]).toMatchObject([0, { knob: 'concurrency', complete: true }]);
  expect(Math.abs((max_load?.value ?? 0) / 20 - 1)).toBeLessThanOrEqual(0.1);
  expect([stages[max_load?.stage ?? -1]?.slo?.met, stages[max_load?.missed_stage ?? -1]?.slo?.met]).toEqual([
    true,
    false,
  ]);
  expect(stdout).toContain(`Max load  concurrency ${max_load?.value}`);
});

test('a sweep keeps its stages through a skip and a stop, and continue goes on with it', async () => {
  const box = new Box();
  const session = await box.start('--sweep', 'concurrency=1,2,3,4', '--samples', 6, ...scripted('--gate', 'open'));
  expect((await session.until(({ samples }) => samples.in_flight === 1)).samples).toMatchObject({
    planned: 24,
    queued: 23,
  });
  await box.ok('skip');
  await session.control({ verb: 'hold' });
  box.write('open', '');
  await session.until(({ step }) => step?.number === 2);
  await Promise.all([session.control({ verb: 'resume' }), session.control({ verb: 'stop' })]);
  const counts = () => session.report().stages.map(({ load, samples }) => [load.concurrency, samples.completed]);
  const [, [, begun = 0] = []] = counts();
  expect(counts()).toEqual([
    [1, 1],
    [2, begun],
  ]);

  expect(await box.ok('continue')).toMatch(/concurrency 1, skipped +1 .*concurrency 4 +6 /s);
  expect(counts()).toEqual([
    [1, 1],
    [2, begun],
    [2, 6 - (begun ?? 0)],
    [3, 6],
    [4, 6],
  ]);
  expect(new Set(session.outputs().map(({ input }) => input)).size).toBe(19);
  expect((await box.run('continue')).stderr).toContain('Nothing is left');
});

test('a change of the load starts a stage at once, and the time that two stages share counts once', async () => {
  const box = new Box();
  const session = await box.start('--concurrency', 2, '--samples', 12, ...scripted('--gate', 'open'));
  await session.until(({ samples }) => samples.in_flight === 2);
  expect(await box.ok('load', '--concurrency', 5)).toContain('concurrency 5, in stage 1');
  expect(await box.ok('load', '--concurrency', 5)).toContain('already');
  expect(await session.snapshot()).toMatchObject({ samples: { in_flight: 5 }, level: { value: 5 } });
  box.write('open', '');
  const last = await session.ended();
  const { stages, duration_s } = session.report();
  expect(stages.map(({ samples }) => samples.completed)).toEqual([2, 10]);
  expect(last.stages.map(({ completed }) => completed)).toEqual([2, 10]);
  const outputs = session.outputs();
  expect(duration_s).toBeCloseTo(
    Math.max(...outputs.map((each) => each.sent_at + each.latency_ms / 1000)) - outputs[0].sent_at,
    0.5,
  );
  expect(duration_s).toBeLessThan(stages.reduce((sum, stage) => sum + stage.duration_s, 0));
});

test('a failure is a miss, and only a gate changes the exit code', async () => {
  const { url } = await mockServer((response, _, index) =>
    response.writeHead(index % 10 === 0 ? 500 : 200).end(GOOD_STREAM),
  );
  const box = new Box();
  const run = (slo: string) => box.finish('--url', url, '--samples', 10, '--max-error-rate', '10%', '--slo', slo);
  const plain = await run('ttft<1m, latency.p50<1m');
  const { slo, throughput, duration_s } = plain.session.report();
  expect([plain.code, slo]).toMatchObject([0, { attainment: 0.9, met: false, passed: true }]);
  expect(throughput.goodput_per_s).toBeCloseTo(9 / duration_s, 6);
  expect(await run('latency.p99<1m')).toMatchObject({
    code: 3,
    stdout: expect.stringMatching(/MISSED +because of 1 failed request;.*latency.p99<1m MISSED/s),
  });
  expect((await box.run('wait')).code).toBe(3);
});
