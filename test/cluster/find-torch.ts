import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    torchrun: string;
  }
}

const PREFIX = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'benchtop-test/torch');

/** Installs PyTorch's CPU build in the user's cache, unless it is there. */
export default function setup(project: TestProject) {
  const torchrun = join(PREFIX, 'bin/torchrun');
  if (!existsSync(torchrun)) {
    console.log(`Installing PyTorch in ${PREFIX}.`);
    const args = ['create', '-y', '-p', PREFIX, '-c', 'conda-forge', 'pytorch-cpu', 'python=3.12'];
    if (spawnSync('micromamba', args, { stdio: 'inherit' }).error)
      throw new Error('These tests need PyTorch, and micromamba is not here to install it.\nInstall micromamba.');
    if (!existsSync(torchrun))
      throw new Error(`micromamba could not install PyTorch.\nRemove ${PREFIX} and try again.`);
  }
  project.provide('torchrun', torchrun);
}
