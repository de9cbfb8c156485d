import { mkdirSync, realpathSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import type { SpawnSpec, TreeExit } from '../../../src/engine/processes/messages.js';
import { Bench } from './bench.js';

function run(bench: Bench, argv: string[], spec: Partial<SpawnSpec> = {}): Promise<TreeExit> {
  return bench.sh('', { argv, keepBytes: { stdout: 1e6 }, ...spec }).ended;
}

test('a process starts in its folder and its own session, with no input and no signal blocked or ignored', async () => {
  const bench = new Bench();
  const { stdout: status } = await run(bench, ['cat', '/proc/self/status', '/proc/self/stat']);
  expect(status).toMatch(/^SigBlk:\s+0+\nSigIgn:\s+0+$/m);
  expect(status).toMatch(/^(\d+) \(cat\) \S \d+ \1 \1 /m);
  const { stdout: links } = await run(bench, ['readlink', '/proc/self/cwd', '/proc/self/fd/0']);
  expect(links).toBe(`${realpathSync(bench.dir)}\n/dev/null\n`);
});

test('arguments and variables arrive unchanged, or the process is not started', async () => {
  const bench = new Bench();
  const words = ['', 'a b', '$(x)\n', 'naïve 🙂', 'é'.repeat(60_000), ...Array.from({ length: 20_000 }, () => 'w')];
  expect((await run(bench, ['printf', '%s|', ...words])).stdout).toBe(`${words.join('|')}|`);
  const env = { A: 'x=y 🙂', EMPTY: '' };
  expect((await run(bench, ['env'], { env, extendEnv: false })).stdout).toMatch(
    /^A=x=y 🙂\nEMPTY=\nBENCHTOP_TREE=\d+\n/,
  );
  expect((await run(bench, ['true', 'x'.repeat(3e6)])).exit).toMatchObject({ cause: expect.stringContaining('E2BIG') });
  for (const spec of [{ env: { A: 'x\0y' } }, { cwd: `${bench.dir}\0x` }, { argv: ['true', 'x\0y'] }])
    expect((await run(bench, ['true'], spec)).exit.kind).toBe('unstarted');
});

test("a program is looked for in the child's PATH, and a script needs no #!", async () => {
  const bench = new Bench();
  const modes = { 'locked/tool': 0o644, 'folder/tool/x': 0o755, 'bin/tool': 0o755, tool: 0o755 };
  for (const [name, mode] of Object.entries(modes)) {
    mkdirSync(dirname(join(bench.dir, name)), { recursive: true });
    writeFileSync(join(bench.dir, name), `echo ${name} "$@"`, { mode });
  }
  const outcome = async (name: string, PATH: string): Promise<string> => {
    const { exit, stdout } = await run(bench, [name, 'a b'], { env: { PATH } });
    return exit.kind === 'unstarted' ? exit.cause : stdout;
  };
  expect(await outcome('tool', `/no/such:tool:locked:folder:${bench.dir}/bin:.`)).toBe('bin/tool a b\n');
  expect(await outcome('tool', 'locked::bin')).toBe('tool a b\n');
  expect(await outcome('bin/tool', '.')).toBe('bin/tool a b\n');
  expect(await outcome('tool', 'locked:/no/such')).toBe('permission is denied');
  expect(await outcome('true', 'bin')).toBe('it does not exist');
});

test('each of many processes that end at once gets its own exit status', async () => {
  const bench = new Bench();
  const codes = Array.from({ length: 52 }, (_, index) => 5 * index);
  const signals = ['ABRT', 'PIPE', 'IO', 'USR1'];
  const scripts = [...codes.map((code) => `(exit 9 &); exit ${code}`), ...signals.map((name) => `kill -${name} $$`)];
  const endings = await Promise.all(scripts.map((script) => bench.sh(script).ended));
  expect(endings.map(({ exit }) => exit)).toEqual([
    ...codes.map((code) => ({ kind: 'code', code })),
    ...signals.map((name) => ({ kind: 'signal', signal: `SIG${name}` })),
  ]);
});

test('a real-time signal is not taken for success', async () => {
  expect((await new Bench().sh('kill -40 $$').ended).exit).toEqual({ kind: 'signal', signal: 'SIG40' });
});
