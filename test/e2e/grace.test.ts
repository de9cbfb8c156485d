import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { allAre, IDLE, printedPids } from '../engine/processes/bench.js';
import { Box, fixture, kill } from '../support/box.js';

const TRAINER = fixture('trainer.py');

function read(box: Box, name: string) {
  return existsSync(join(box.dir, name)) ? readFileSync(join(box.dir, name), 'utf8') : null;
}

test.for([
  ['on its own', 'exec python3 "$0"'],
  ['behind a shell and a pipe', 'python3 "$0" | tee log; echo done'],
  ['behind a shell that puts off its trap', 'trap "echo trapped" TERM; python3 "$0"; echo done'],
  ['behind a shell that passes the signal on', `python3 "$0" & trap 'kill $!; wait' TERM; wait`],
])('a paused trainer %s gets one SIGTERM, and saves its checkpoint before its loader is ended', async ([, script]) => {
  const box = new Box();
  const session = await box.start('--', 'sh', '-c', script ?? '', TRAINER);
  const pids = await printedPids(join(box.dir, 'pids'), 2);
  await session.control({ verb: 'pause' });
  await session.control({ verb: 'cancel' });
  expect([read(box, 'checkpoint'), read(box, 'sigterms')]).toEqual(['saved', 'x']);
  allAre('gone', pids);
});

test('a daemon that a job has started outlives the job while that cleans up', async () => {
  const box = new Box({ IDLE });
  const check = `sleep 0.1; grep -q ') [RS] ' /proc/$(cut -c5- pids)/stat && echo alive >seen; exit`;
  const script = `trap '${check.replaceAll("'", '"')}' TERM; (setsid sh -c "$IDLE" >pids &); sleep 600 & wait`;
  const session = await box.start('--', 'sh', '-c', script);
  const pids = await printedPids(join(box.dir, 'pids'), 1);
  await session.control({ verb: 'cancel' });
  expect(read(box, 'seen')).toBe('alive\n');
  allAre('gone', pids);
});

test('--grace outlasts the default at a kill, a timeout, a cancel and the death of the engine', async () => {
  const end = async (how: string, ...flags: string[]) => {
    const box = new Box();
    const session = await box.start('--grace', '1h', ...flags, '--', 'python3', TRAINER, 'go');
    const pids = await printedPids(join(box.dir, 'pids'), 2);
    if (how === 'crash') kill((await session.snapshot()).engine_pid, 'SIGKILL');
    const order = { kill: ['kill', '--worker', 'w0'], cancel: ['cancel'] }[how];
    const ordered = order && box.ok(...order);
    await expect.poll(() => read(box, 'sigterms')).toBe('x');
    return { box, session, pids, ordered };
  };
  const all = await Promise.all([end('kill'), end('timeout', '--timeout', '3s'), end('cancel'), end('crash')]);
  // The default grace is over once a job that ignores SIGTERM has been ended without the flag.
  const witness = new Box({ IDLE });
  const stubborn = await witness.start('--', 'sh', '-c', `trap '' TERM; exec sh -c "$IDLE" >pids`);
  await printedPids(join(witness.dir, 'pids'), 1);
  const [listed] = await Promise.all([all[3].box.ok('ls'), stubborn.control({ verb: 'cancel' })]);
  expect(listed).toContain('draining');
  for (const { box, pids } of all) {
    allAre('runs', pids);
    box.write('go', '');
  }
  for (const { box, session, ordered } of all) {
    await Promise.all([ordered, session.ended()]);
    expect([read(box, 'checkpoint'), read(box, 'sigterms')]).toEqual(['saved', 'x']);
    await box.expectNothingLeft();
  }
});

test('--grace 0 sends SIGKILL at once, and continue takes the flag anew', async () => {
  const box = new Box();
  const session = await box.start('--grace', '0', '--', 'python3', TRAINER);
  await printedPids(join(box.dir, 'pids'), 2);
  await box.ok('cancel');
  expect(read(box, 'sigterms')).toBeNull();
  await box.ok('continue', '--detach', '--grace', '30s');
  await printedPids(join(box.dir, 'pids'), 4);
  await box.ok('cancel');
  expect(read(box, 'checkpoint')).toBe('saved');
  expect(JSON.parse(session.read('runtime_settings.json')).plan.workers.grace_ms).toBe(30_000);
});
