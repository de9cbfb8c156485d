import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { type Box, fixture } from './box.js';

/** Compiles a C file among the fixtures into a library for LD_PRELOAD, and returns its path. */
export function preloadFrom(box: Box, source: string) {
  const library = join(box.dir, source.replace(/\.c$/, '.so'));
  execFileSync('cc', ['-shared', '-fPIC', '-o', library, fixture(source), '-ldl']);
  return library;
}
