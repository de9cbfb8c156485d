import { copyFileSync } from 'node:fs';
import { test } from 'vitest';
import { Box, fixture } from '../support/box.js';
import { expectStillThere } from './pinned.js';

/** Spellings that the help does not list as commands or flags. Saved completion scripts call `__complete`. */
const UNLISTED = ['--help', '-h', '--version', '-v', 'help', 'help run', '__complete ru', 'config get color'];

/** The first word of each row of a table. */
function firstColumn(table: string, indent = '') {
  return [...table.matchAll(new RegExp(`^${indent}([a-z][\\w-]*) {2}`, 'gm'))].map(([, name = '']) => name);
}

/** The words of a list such as `chat|completions`, leaving out placeholders such as `N`. */
function choicesIn(text: string) {
  return text.includes('|') ? text.split('|').filter((word) => /^[a-z]+$/.test(word)) : [];
}

/** What one command's help offers: its verbs, its flags and their aliases, and the flags' choices. */
function offeredBy(command: string, help: string) {
  const verbs = choicesIn(/^Usage: .*?\[([a-z|]+)\]/.exec(help)?.[1] ?? '');
  const flags = [...help.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)(?: (\S+))?/gm)].flatMap(([, alias, flag, value]) => [
    ...[flag, alias ?? []].flat().map((name) => (value === undefined ? name : `${name} VALUE`)),
    ...choicesIn(value ?? '').map((choice) => `${flag} ${choice}`),
  ]);
  return [command, ...[...verbs, ...flags].map((words) => `${command} ${words}`)];
}

test('the released commands, flags, aliases and choices are still there', async () => {
  const box = new Box();
  const found: string[] = [];
  for (const command of firstColumn(await box.ok('--help'), '  '))
    found.push(...offeredBy(command, await box.ok(command, '--help')));
  for (const line of UNLISTED) if ((await box.run(...line.split(' '))).code === 0) found.push(line);
  const [, ...panes] = (await box.ok('__complete', 'attach', '--pane', '')).trim().split('\n');
  expectStillThere('commands', [...found, ...panes.map((pane) => `attach --pane ${pane.split('\t')[0]}`)]);
});

test('the released presets are still there', async () => {
  expectStillThere('presets', firstColumn(await new Box().ok('presets')));
});

test('every setting that the release could save is still read', async () => {
  const box = new Box();
  // This creates the folder.
  await box.ok('config', 'set', 'bell', 'off');
  copyFileSync(fixture('data/released/config.json'), (await box.ok('config', 'path')).trim());
  const list = await box.ok('config', 'list');
  const choices = [...list.matchAll(/^(\w+) +\w+ +([a-z|]+);/gm)].flatMap(([, key, words = '']) =>
    choicesIn(words).map((choice) => `${key} ${choice}`),
  );
  expectStillThere('settings', [...firstColumn(list), ...choices]);
});

test('the released exit codes keep their meanings', async () => {
  const box = new Box();
  const found: string[] = [];
  const note = async (situation: string, outcome: Promise<{ code: number | null }>) =>
    found.push(`${(await outcome).code} ${situation}`);
  const jobs = (name: string, ...args: (string | number)[]) => box.run('run', '--name', name, '--samples', 2, ...args);

  await note('run: completed', jobs('good', '--', 'true'));
  await note('run: too many samples failed', jobs('bad', '--', 'false'));
  await note('run: failures within --max-error-rate', jobs('allowed', '--max-error-rate', '100%', '--', 'false'));
  await note('run: a gate was missed', jobs('slow', '--slo', 'latency.p50<1ms', '--', 'sleep', 0.02));
  await note('run: an unknown flag', box.run('run', '--no-such-flag'));
  await note('run: a missing dataset', box.run('run', '--dataset', 'none.csv', '--', 'true'));
  await note('wait: too many samples failed', box.run('wait', 'bad'));
  await note('continue: nothing is left', box.run('continue', 'good'));
  await note('status: an unknown session', box.run('status', 'none'));
  await note('config get: the key is not set', box.run('config', 'get', 'gpus'));
  await note('compare: no gate', box.run('compare', 'good', 'bad'));
  await note('compare: the gate failed', box.run('compare', 'good', 'bad', '--fail-on', '5%'));

  const watching = jobs('long', '--', 'sleep', 600);
  // The second line is the first of the progress.
  let lines = 0;
  await new Promise<void>((resolve) =>
    watching.child.stderr?.on('data', (text: string) => {
      lines += text.split('\n').length - 1;
      if (lines >= 2) resolve();
    }),
  );
  watching.child.kill('SIGHUP');
  await note('run: detached by SIGHUP', watching);
  await note('cancel: done', box.run('cancel', 'long'));
  await note('wait: cancelled', box.run('wait', 'long'));
  expectStillThere('exit-codes', found);
});
