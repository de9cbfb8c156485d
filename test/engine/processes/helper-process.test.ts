import { execa } from 'execa';
import { expect, test } from 'vitest';
import { packageFile } from '../../../src/engine/util/package-files.js';
import { Box } from '../../support/box.js';

test('a helper that cannot start for lack of file descriptors is an error, and does not crash its owner', async () => {
  const box = new Box();
  const program = `
    import { openSync, writeSync } from 'node:fs';
    const { openIterationLog } = await import(${JSON.stringify(packageFile('dist/index.js'))});
    try { for (;;) openSync('/dev/null'); } catch {}
    await openIterationLog({ file: 'x.jsonl' }).catch((error) => writeSync(1, error.message));`;
  const argv = ['--nofile=256', process.execPath, '--input-type=module', '-e', program];
  const { stdout } = await execa('prlimit', argv, { cwd: box.dir, env: box.env });
  expect(stdout).toContain('the iteration writer cannot start: EMFILE');
});
