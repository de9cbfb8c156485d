import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export type EntryPoint =
  'agent' | 'engine' | 'guardian' | 'iterations' | 'reader' | 'recorder' | 'sampler' | 'simulator' | 'tokenizer';

/** The built file that a child process or thread runs. */
export function entryPoint(name: EntryPoint): string {
  return packageFile('dist', `${name}.js`);
}

/** A path inside the installed package, whether the caller runs from the bundle or from the source. */
export function packageFile(...parts: string[]): string {
  let folder = dirname(fileURLToPath(import.meta.url));
  while (!existsSync(join(folder, 'package.json')) && folder !== '/') folder = dirname(folder);
  return join(folder, ...parts);
}

export function packageVersion(): string {
  return JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).version;
}
