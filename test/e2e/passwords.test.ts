import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

/** Every password below starts with these letters, which nothing else has. */
const MARK = 'Qz§';
const ENV = ['--env', `PGPASSWORD=${MARK}env-4Tn8`, '--env', `DB=postgres://me:${MARK}url-7Lw2@db/x`];
const LAUNCHER = ['--launcher', `env API_TOKEN=${MARK}launcher-9Hb3`];
const ARGUMENTS = [
  ...['-H', `Authorization: Basic ${MARK}header-2Vc6`, '--config', `{"password": "${MARK}json-5Jm1"}`],
  ...['--password', `${MARK}1`, `redis://:${MARK}2@db`, '--max-tokens', '5', '--tokenizer', 'x'],
];

function filesWithPasswords(folder: string, spared = /^$/) {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  expect(files.map(({ name }) => name)).toEqual(expect.arrayContaining(['report.html', 'events.db', 'session.json']));
  return files
    .filter(({ parentPath, name }) => !spared.test(name) && readFileSync(join(parentPath, name)).includes(MARK))
    .map(({ name }) => name);
}

test("a job's passwords are in no file and no dry run, and continue asks for each", async () => {
  const box = new Box();
  const script = `test -e fixed && test "$PGPASSWORD$API_TOKEN$8" = "$(cat fixed)" && DB_PASS='${MARK}script-3Rd0' true`;
  const command = ['--', 'sh', '-c', script, '_', '--flag', ...ARGUMENTS];
  const [{ code, session }, plan] = await Promise.all([
    box.finish('--verbose', '--events-csv', ...ENV, ...LAUNCHER, ...command),
    box.ok('run', '--dry-run', ...ENV, ...LAUNCHER, ...command),
  ]);
  expect([code, filesWithPasswords(session.folder)]).toEqual([1, []]);
  expect(plan).not.toContain(MARK);
  expect(plan).toContain('--max-tokens 5 --tokenizer x');

  box.write('fixed', `${MARK}env-4Tn8${MARK}launcher-9Hb3redis://:${MARK}2@db`);
  const again = (...flags: string[]) => box.run('continue', '--retry-failed', ...flags);
  expect((await again()).stderr).toContain('Give the command after -- and --launcher again.');
  expect((await again(...LAUNCHER, ...command)).stderr).toContain('need the variable PGPASSWORD');
  expect((await again(...ENV, ...LAUNCHER, ...command)).code).toBe(0);
  expect(filesWithPasswords(session.folder)).toEqual([]);
});

test('nor are those that a dying server prints, or those of a launcher that fails', async () => {
  const box = new Box();
  const { code, stdout, stderr, session } = await box.finish(
    ...[...ENV, '--launcher', `false --token ${MARK}3`],
    ...['--', 'sh', '-c', 'echo "$DB $PGPASSWORD"; echo "$@"; exit 1', '{port}', ...ARGUMENTS],
  );
  expect([code, stderr]).toEqual([1, expect.stringContaining('--password [redacted] redis://:[redacted]@db')]);
  expect(stdout + stderr).not.toContain(MARK);
  expect(filesWithPasswords(session.folder, /^w0\.log$/)).toEqual([]);
});

test('nor are those that a starting server prints', async () => {
  const box = new Box();
  const script = 'echo "$@"; sleep 600';
  const { stderr } = await box.finish('--ready-timeout', '2500ms', '--', 'sh', '-c', script, '{port}', ...ARGUMENTS);
  expect(stderr).toMatch(/w0 starting: .*--password \[redacted\]/);
  expect(stderr).not.toContain(MARK);
});

test('continue never sends a request that lacks one of its secrets', async () => {
  const box = new Box();
  const { url, requests } = await mockServer((response, _, index) =>
    index === 0 ? response.writeHead(500).end() : response.end(GOOD_STREAM),
  );
  const [db, key] = [
    ['--header', 'X-Db: mysql://me:Wm4-8Kd2@db'],
    ['--header', 'X-Api-Key: Pq7-1Zs5'],
  ] as const;
  const body = ['--extra-body', `{"store": "s3://me:${MARK}body-6Yf4@bucket"}`];
  const { session } = await box.finish('--url', url, '--samples', 1, ...db, ...key, ...body);
  expect(filesWithPasswords(session.folder)).toEqual([]);
  const partial = await box.run('continue', '--retry-failed', ...key, '--extra-body', '{}');
  expect(partial.stderr).toContain('Give --header (X-Db) and --extra-body (store) again.');
  await box.ok('continue', '--retry-failed', ...db, ...key, ...body);
  expect(requests).toEqual([requests[0], requests[0]]);
});

test('a password that was saved as a default earlier warns, and does not stop a run', async () => {
  const box = new Box();
  mkdirSync(join(box.dir, 'home'));
  box.write('home/config.json', JSON.stringify({ env: `PGPASSWORD=${MARK}saved-1Xe7` }));
  const { code, stdout, stderr } = await box.run('run', '--dry-run', '--', 'true');
  expect([code, stderr]).toEqual([0, expect.stringContaining('"env" seems to hold a secret')]);
  expect(stdout + stderr).not.toContain(MARK);
});
