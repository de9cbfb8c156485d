import { cpSync, existsSync, mkdirSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, kill, stateOf } from '../support/box.js';
import { mockServer, scripted } from '../support/servers.js';

test('a session is found by id, name or folder, and only looking may choose between live ones', async () => {
  const box = new Box();
  const { url } = await mockServer(() => undefined);
  const first = await box.start('--url', url, '--name', 'my eval');
  const second = await box.start('--url', url, '--report-dir', 'out');
  const idOf = async (...words: string[]) => JSON.parse(await box.ok('status', '--json', ...words)).session;
  expect(await Promise.all([idOf(), idOf('my eval'), idOf(first.id), idOf('out')])).toEqual([
    second.id,
    first.id,
    first.id,
    second.id,
  ]);
  expect(await box.run('cancel')).toMatchObject({ code: 2, stderr: expect.stringContaining('2 sessions are live') });
  expect(await box.run('rm', 'out')).toMatchObject({ code: 2, stderr: expect.stringContaining('still live') });

  await box.ok('cancel', 'out');
  expect(await idOf()).toBe(first.id);
  expect((await box.run('run', '--url', url, '--report-dir', 'out')).stderr).toContain('already holds a session');
  box.write('out/notes.txt', 'mine');
  await box.ok('rm', second.id);
  expect(readdirSync(join(box.dir, 'out'))).toEqual(['notes.txt']);
  expect(JSON.parse(await box.ok('ls', '--json')).map(({ session }: { session: string }) => session)).toEqual([
    first.id,
  ]);
});

test('a copied folder rebuilds the same report', async () => {
  const box = new Box();
  const { session, stdout } = await box.finish('--url', (await mockServer()).url, '--samples', 20);
  const copy = join(box.dir, 'copy');
  cpSync(session.folder, copy, { recursive: true });
  rmSync(join(copy, 'result_summary.json'));
  expect(JSON.parse(await box.ok('report', 'copy', '--json'))).toEqual(session.report());
  expect(await box.ok('report')).toBe(stdout);
  await box.ok('rm', 'copy');
  expect([existsSync(copy), existsSync(session.folder)]).toEqual([false, true]);
});

test("another host's unfinished session is changed only by force", async () => {
  const box = new Box();
  const { session } = await box.finish('--url', (await mockServer()).url, '--samples', 1);
  const card = JSON.parse(session.read('session.json'));
  box.write(
    `home/sessions/${session.id}/session.json`,
    JSON.stringify({ ...card, snapshot: { ...card.snapshot, host: 'gpu7', state: 'running' } }),
  );
  expect(await box.ok('ls')).toContain('elsewhere');
  expect((await box.run('pause')).stderr).toContain('runs on gpu7');
  expect((await box.run('rm', session.id)).code).toBe(2);
  await box.ok('rm', session.id, '--force');
});

test('after kill -9 of the engine, paused workers go too, and the report can be rebuilt', async () => {
  const box = new Box();
  const session = await box.start('--duration', '1h', '--concurrency', 2, ...scripted('--child', '--stubborn'));
  const { engine_pid, workers } = await session.until(({ elapsed_s }) => elapsed_s > 1.5);
  await session.control({ verb: 'pause' });
  kill(engine_pid, 'SIGKILL');
  await box.expectNothingLeft();
  expect(stateOf(workers[0]?.pid)).toBeNull();
  expect(JSON.parse(await box.ok('status', '--json')).state).toBe('interrupted');
  expect((await box.run('wait')).code).toBe(1);
  const { outcome, samples } = JSON.parse(await box.ok('report', '--json'));
  expect(outcome).toBe('interrupted');
  expect(samples.completed).toBeGreaterThan(0);
  expect(samples.completed + samples.cancelled).toBe(samples.issued);
  expect(session.outputs()).toHaveLength(samples.issued);
});

test("a user's preset shadows a built-in one, and flags beat it", async () => {
  const box = new Box();
  const server = await mockServer();
  mkdirSync(join(box.dir, 'home/presets'), { recursive: true });
  box.write(
    'home/presets/ollama.yaml',
    `description: mine\nurl: ${server.url}\nmodel: 1.10\nsamples: 9\nmax-tokens: 5\nextra-body: {top_k: 3}`,
  );
  expect(await box.ok('presets')).toMatch(/llama-cpp .*\nlong-context .*\nollama +mine\nsglang .*\nsmoke /);
  await box.finish('ollama', '--samples', 2);
  expect(server.requests.map(({ body }) => body)).toMatchObject(
    Array(2).fill({ model: '1.10', max_tokens: 5, top_k: 3 }),
  );
});

test('a strict wait fails a timed run that was stopped early', async () => {
  const box = new Box();
  const session = await box.start('--duration', '5m', ...scripted());
  await session.until(({ samples }) => samples.completed > 0);
  await session.control({ verb: 'stop' });
  await box.ok('wait');
  expect(await box.run('wait', '--strict')).toMatchObject({ code: 1, stderr: expect.stringContaining('was stopped') });
});

test('a strict wait fails a sweep whose step was skipped', async () => {
  const box = new Box();
  const session = await box.start('--sweep', 'concurrency=1,2', '--duration', '1h', ...scripted());
  for (const stage of [0, 1]) {
    await session.until(({ stages }) => stages.some((point) => point.stage === stage && point.completed > 0));
    await box.ok('skip');
  }
  await box.ok('wait');
  expect((await box.run('wait', '--strict')).stderr).toContain('--strict: 2 steps ended early');
});
