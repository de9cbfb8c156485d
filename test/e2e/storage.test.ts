import { execFileSync } from 'node:child_process';
import { cpSync, existsSync, readdirSync, readFileSync, realpathSync, rmSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, fixture, kill } from '../support/box.js';

function contents(folder: string) {
  const files = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isFile());
  return Object.fromEntries(files.map(({ name }) => [name, readFileSync(join(folder, name), 'base64')]));
}

function copy(box: Box, from: string, name: string) {
  cpSync(from, join(box.dir, name), { recursive: true });
  return join(box.dir, name);
}

async function expectRefused(box: Box, folder: string, flaw: string, commands = [['report']]) {
  const before = contents(folder);
  for (const { code, stderr } of await Promise.all(commands.map((words) => box.run(...words, folder))))
    expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(flaw) });
  expect(contents(folder)).toEqual(before);
}

/** A session whose engine was killed after three of four jobs. */
async function crash(box: Box) {
  const session = await box.start('--samples', 4, '--', 'sh', '-c', '[ $0 -lt 3 -o -e go ] || sleep 600', '{sample}');
  const { engine_pid } = await session.until(({ samples }) => samples.completed === 3 && samples.in_flight === 1);
  await expect.poll(() => JSON.parse(session.read('session.json')).snapshot.samples.completed).toBe(3);
  kill(engine_pid, 'SIGKILL');
  await box.expectNothingLeft();
  box.write('go', '');
  return session;
}

function preload(box: Box, ...flags: string[]) {
  const library = join(box.dir, 'failing-disk.so');
  execFileSync('cc', ['-shared', '-fPIC', ...flags, '-o', library, fixture('failing-disk.c'), '-ldl']);
  box.env.LD_PRELOAD = library;
}

test('an emptied, truncated or older events.db is refused, and no file is changed', async () => {
  const box = new Box();
  const { session } = await box.finish('--samples', 3, '--', 'true');
  const size = statSync(join(session.folder, 'events.db')).size;
  const cut = (bytes: number) => {
    const folder = copy(box, session.folder, `cut-${bytes}`);
    truncateSync(join(folder, 'events.db'), bytes);
    return folder;
  };
  const everyCommand = [['report'], ['continue'], ['compare', session.id]];
  await expectRefused(box, cut(0), 'events.db: it is empty. Nothing was changed.', everyCommand);
  await Promise.all([size - 16_384, size - 100].map((bytes) => expectRefused(box, cut(bytes), 'cut short')));

  const shorter = (await box.finish('--samples', 1, '--', 'true')).session;
  cpSync(join(shorter.folder, 'events.db'), join(session.folder, 'events.db'));
  await expectRefused(box, session.folder, 'it holds 1 sample, and the session ran 3');
  await box.ok('rm', 'cut-0');
  expect(existsSync(join(box.dir, 'cut-0'))).toBe(false);
});

test('a crashed folder is refused without its -wal file, and recovered with it', async () => {
  const box = new Box();
  const session = await crash(box);
  const [partial, cut, merged] = ['partial', 'cut', 'merged'].map((name) => copy(box, session.folder, name)) as [
    string,
    string,
    string,
  ];
  for (const name of ['events.db-wal', 'events.db-shm']) rmSync(join(partial, name));
  await expectRefused(box, partial, 'events.db-wal, which is missing', [['report'], ['continue'], ['compare', merged]]);
  truncateSync(join(cut, 'events.db'), 0);
  await expectRefused(box, cut, 'it is empty');

  // Another SQLite client merges the log into the file, and removes it.
  const query =
    'import sqlite3; db = sqlite3.connect("events.db"); db.execute("SELECT * FROM events").fetchall(); db.close()';
  execFileSync('python3', ['-c', query], { cwd: merged });
  expect(existsSync(join(merged, 'events.db-wal'))).toBe(false);
  expect(JSON.parse(await box.ok('report', merged, '--json')).samples).toMatchObject({ issued: 4, completed: 3 });

  box.write(`home/sessions/${session.id}/session.json`, '');
  expect(await box.ok('continue', session.id)).toContain('4 of 4 completed');
});

test('an empty or garbled session.json blocks neither ls, report nor rm', async () => {
  const box = new Box();
  const { session, stdout } = await box.finish('--samples', 3, '--', 'true');
  const card = `home/sessions/${session.id}/session.json`;
  box.write(card, '');
  expect(JSON.parse(await box.ok('ls', '--json'))).toMatchObject([
    { session: session.id, state: 'completed', samples: { planned: 3, completed: 3 } },
  ]);
  expect(await box.ok('report', session.id)).toBe(stdout);
  expect(JSON.parse(session.read('session.json')).snapshot).toMatchObject({ state: 'completed', exit_code: 0 });
  box.write(card, '{"format":1}');
  await box.ok('rm', session.id);
  expect(existsSync(session.folder)).toBe(false);

  // Another program's folder is not taken for a damaged session.
  box.write('session.json', '');
  expect((await box.run('rm', '.')).code).toBe(1);
  expect(existsSync(join(box.dir, 'session.json'))).toBe(true);
});

test('a file system without locks is named as the cause', async () => {
  const box = new Box();
  const { session } = await box.finish('--', 'true');
  preload(box, '-DNO_LOCKS');
  const outcomes = await Promise.all([
    box.run('run', '--report-dir', 'out', '--', 'true'),
    box.run('report', session.id),
  ]);
  for (const outcome of outcomes)
    expect(outcome).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/has no file locks.*\nMount it with locks/),
    });
  expect(existsSync(join(box.dir, 'out'))).toBe(false);
});

test('a full disk is refused at the start, and the same command works once there is room', async () => {
  const box = new Box();
  preload(box);
  box.env.FULL_DIR = join(realpathSync(box.dir), 'out');
  const command = ['run', '--report-dir', 'out', '--', 'touch', 'ran'];
  expect(await box.run(...command)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(
      'the disk is full. Nothing was started.\nMake room there, or choose another --report-dir.',
    ),
  });
  expect(existsSync(join(box.dir, 'ran'))).toBe(false);
  box.env.FULL_DIR = undefined;
  expect(await box.ok(...command)).toContain('1 of 1 completed');
});

test('a deleted folder is named as the cause', async () => {
  const box = new Box();
  const running = box.run('run', '--report-dir', 'out', '--', 'sleep', 600);
  let progress = '';
  running.child.stderr?.on('data', (text) => {
    progress += text;
  });
  await expect.poll(() => progress).toMatch(/^Session \S+:/);
  rmSync(join(box.dir, 'out'), { recursive: true, maxRetries: 5 });
  const { code, stderr } = await running;
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining('was deleted or moved while it ran') });
  expect(stderr).not.toContain('Make room');
  expect((await box.run('report', /^Session (\S+):/.exec(stderr)?.[1] ?? '')).stderr).toContain(
    'has been deleted or moved',
  );
  await box.expectNothingLeft();
});

test('a job whose working directory was deleted says so', async () => {
  const box = new Box();
  execFileSync('mkdir', [join(box.dir, 'work')]);
  const { session } = await box.finish('--cwd', 'work', '--samples', 2, '--', 'rmdir', '../work');
  expect(session.report().errors[0]?.example).toMatch(
    /its working directory, .*work, cannot be entered: it does not exist/,
  );
});
