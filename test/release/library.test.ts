import { copyFileSync, mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { Box, fixture } from '../support/box.js';
import { NvmlStandIn } from '../support/nvml.js';
import { expectStillThere, keyPaths, pinned } from './pinned.js';

const ROOT = join(import.meta.dirname, '../..');

/** A line of TypeScript for each released key and flag, which compiles only while the library's types have it. */
function typeChecks() {
  const has = (type: string, path: string) => {
    const steps = path.match(/\[\]|[^.[\]]+/g) ?? [];
    const member = steps.reduce((outer, step) => `At<${outer}, ${step === '[]' ? 'number' : `'${step}'`}>`, type);
    return `'${type} has ${path}' satisfies [${member}] extends [never] ? never : string;`;
  };
  const flags = pinned('commands').flatMap((line) => /^run --(?!help|detach|no-ui)(\S+)/.exec(line)?.[1] ?? []);
  // The file adds the servers' load to each reading.
  const readingKeys = pinned('resources.jsonl').filter((path) => !path.startsWith('.servers'));
  return [
    "import type { Flags, Report, ResourceReading, Status } from 'benchtop';",
    'type At<Type, Key> = Type extends unknown ? (Key extends keyof Type ? Type[Key] : never) : never;',
    ...pinned('report--json').map((path) => has('Report', path)),
    ...pinned('status--json').map((path) => has('Status', path)),
    ...readingKeys.map((path) => has('ResourceReading', path)),
    ...[...flags, 'command'].map((flag) => has('Flags', flag)),
  ].join('\n');
}

test("a program written against the released library compiles with this build's types, and runs", async () => {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  const box = new Box(nvml.env);
  mkdirSync(join(box.dir, 'node_modules'));
  symlinkSync(ROOT, join(box.dir, 'node_modules/benchtop'));
  symlinkSync(join(ROOT, 'node_modules/@types'), join(box.dir, 'node_modules/@types'));
  copyFileSync(fixture('released-program.ts'), join(box.dir, 'program.mts'));
  box.write('types.mts', typeChecks());
  const options = { cwd: box.dir, env: box.env };

  const flags = ['--strict', '--skipLibCheck', '--module', 'nodenext', '--target', 'es2023', '--types', 'node'];
  const tsc = join(ROOT, 'node_modules/.bin/tsc');
  const compiled = await execa(tsc, [...flags, 'program.mts', 'types.mts'], { ...options, reject: false });
  expect(compiled).toMatchObject({ stdout: '', exitCode: 0 });

  const { stdout } = await execa(process.execPath, ['program.mjs'], options);
  expectStillThere('library', keyPaths([JSON.parse(stdout)]));
});
