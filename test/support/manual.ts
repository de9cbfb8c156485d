import { execFile } from 'node:child_process';
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { shellWords } from '../../src/engine/util/text.js';
import { BIN, type Box, type Outcome } from './box.js';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A command has a here-document, or lines that end in a backslash. */
const COMMAND = /^[^\n]*<<'END'\n.*?^END$|^(?:[^\n]*\\\n)*[^\n]+/gms;

/** Returns the commands in a page's `sh` blocks, by the heading above them. */
export function commandsByHeading(page: string) {
  const sections = readFileSync(join(ROOT, page), 'utf8').split(/^#+ /m);
  return new Map(
    sections.slice(1).map((section) => {
      const blocks = [...section.matchAll(/^```sh\n(.*?)^```/gms)];
      return [section.slice(0, section.indexOf('\n')), blocks.flatMap(([, block = '']) => block.match(COMMAND) ?? [])];
    }),
  );
}

/** Makes the box look like a clone with benchtop installed. Its `vllm` is the demo's simulated server. */
export function installBenchtop(box: Box) {
  const folder = join(box.dir, 'installed');
  mkdirSync(folder);
  for (const [name, script] of Object.entries({ benchtop: BIN, vllm: join(ROOT, 'dist/simulator.js') }))
    writeFileSync(join(folder, name), `#!/bin/sh\nexec ${shellWords([process.execPath, script])} "$@"\n`, {
      mode: 0o755,
    });
  symlinkSync(join(ROOT, 'examples'), join(box.dir, 'examples'));
  box.env.PATH = [folder, box.env.PATH].join(delimiter);
}

/**
 * Runs commands as they are written, apart from a shorter `--duration`, and returns what they printed.
 * Each must exit with 0, unless its comment says "exits with" another code.
 */
export async function follow(box: Box, commands: string[] = [], prefix: string[] = []) {
  expect(commands).not.toEqual([]);
  let printed = '';
  for (const command of commands) {
    const [program = '', ...args] = [...prefix, 'bash', '-c', command.replace(/--duration \w+/, '--duration 2s')];
    const { code, stdout, stderr } = await new Promise<Outcome>((resolve) => {
      const child = execFile(program, args, { cwd: box.dir, env: box.env }, (_, stdout, stderr) =>
        resolve({ code: child.exitCode, stdout, stderr }),
      );
    });
    expect(code, `${command}\n${stdout}${stderr}`).toBe(Number(/# exits with (\d+)/.exec(command)?.[1] ?? 0));
    printed += stdout;
  }
  return printed;
}
