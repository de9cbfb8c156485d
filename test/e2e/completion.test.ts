import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { shellWords } from '../../src/engine/util/text.js';
import { answer } from '../../src/ui/cli/completion/answer.js';
import { BIN, Box, kill } from '../support/box.js';
import { startTmux } from '../support/tmux.js';

const HOSTILE = 'x$(touch pwned)';

function boxWithPresets() {
  const box = new Box();
  mkdirSync(join(box.dir, 'home/presets'), { recursive: true });
  for (const name of ['xeon', HOSTILE, 'x\nfiles']) box.write(`home/presets/${name}.yaml`, 'samples: 1');
  vi.stubEnv('BENCHTOP_HOME', box.env.BENCHTOP_HOME);
  onTestFinished(() => void vi.unstubAllEnvs());
  return box;
}

function offers(line: string) {
  const [kind, ...words] = answer(line.split(' ')).trimEnd().split('\n');
  return kind === 'words' ? words.map((word) => word.split('\t')[0]).join(' ') : `(${kind})`;
}

const CASES = [
  ['re', 'resume restart report'],
  ['help co', 'continue compare config completion'],
  ['nonsense ', ''],
  ['ls ', '--json --help'],
  ['run --data', '--dataset --dataset-samples'],
  ['demo --ur', ''],
  ['run --arrival ', 'poisson constant gamma'],
  ['run --gpus=', 'free all'],
  ['run --rate ', ''],
  ['run x', 'xeon'],
  ['run --name vllm --detach vl', 'vllm'],
  ['run smoke s', 'sglang summarize'],
  ['run ./m', '(files)'],
  ['run --dataset ', '(files)'],
  ['run --cwd ', '(folders)'],
  ['run vllm -- python --', '(files)'],
  ['attach --pane g', 'gpus groups'],
  ['attach ', ''],
  ['config ', 'list get set unset path'],
  ['config get th', 'theme think-time'],
  ['config set theme ', 'auto dark light'],
  ['config set api ', 'chat completions responses messages embeddings rerank'],
  ['config set constructor ', ''],
  ['completion ', 'bash zsh fish'],
];

test('what is offered at the end of a line', () => {
  boxWithPresets();
  expect(CASES.map(([line = '']) => [line, offers(line)])).toEqual(CASES);
});

test('sessions and workers are offered without asking an engine or changing a file', async () => {
  const box = boxWithPresets();
  const [ended, live] = await Promise.all([
    box.finish('--name', HOSTILE, '--', 'true'),
    box.start('--name', 'busy', '--workers', 2, '--samples', 2, '--', 'sleep', 600),
  ]);
  expect(ended.stdout).toContain(`Files: ${ended.session.folder}\nReport: ${ended.session.folder}/report.html\n`);
  const { engine_pid } = await live.snapshot();
  kill(engine_pid, 'SIGSTOP');
  mkdirSync(join(box.dir, 'home/sessions/damaged'));
  box.write('home/sessions/damaged/session.json', '{"format":1}');

  expect(offers('pause ')).toBe(`${live.id} busy`);
  expect(offers('rm ')).toBe(ended.session.id);
  expect(offers('status ').split(' ').sort()).toEqual(['busy', live.id, ended.session.id]);
  expect(offers('kill --worker ')).toBe('w0 w1');
  for (const reference of [ended.session.id, ended.session.folder])
    expect(offers(`logs ${reference} --worker `)).toBe('w0');
  expect(offers('compare ./')).toBe('(folders)');

  const card = live.read('session.json');
  kill(engine_pid, 'SIGKILL');
  await expect.poll(() => offers('pause ')).toBe('');
  expect(offers('continue b')).toBe(`${live.id} busy`);
  expect(live.read('session.json')).toBe(card);
  await box.expectNothingLeft();
});

test('Tab in a real bash', async () => {
  const box = boxWithPresets();
  box.write('my rows.jsonl', '');
  const launcher = `#!/bin/sh\nexec ${shellWords([process.execPath, BIN])} "$@"\n`;
  writeFileSync(join(box.dir, 'benchtop'), launcher, { mode: 0o755 });
  box.write('rc', 'PS1="> "; eval "$(benchtop completion)"');
  const env = { ...box.env, SHELL: '/bin/bash', PATH: `${box.dir}:${process.env.PATH}`, HOME: box.dir };
  const tmux = startTmux({ argv: ['bash', '--rcfile', 'rc'], env, cwd: box.dir, columns: 200 });
  onTestFinished(() => tmux.kill());
  await tmux.waitFor('>');
  tmux.keys('benchtop ru', 'Tab', '--url http://h:1 x', 'Tab', '--arrival=g', 'Tab', '--dataset=my', 'Tab');
  tmux.keys('-- cat my', 'Tab', 'last');
  expect(await tmux.waitFor('last')).toContain(
    'benchtop run --url http://h:1 xeon --arrival=gamma --dataset=my\\ rows.jsonl -- cat my\\ rows.jsonl last',
  );
  expect(existsSync(join(box.dir, 'pwned'))).toBe(false);
});
