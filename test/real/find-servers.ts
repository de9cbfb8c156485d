import { spawnSync } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join, resolve } from 'node:path';
import type { TestProject } from 'vitest/node';

declare module 'vitest' {
  export interface ProvidedContext {
    llamaServer: string;
    ollama: string;
  }
}

const CACHE = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'benchtop-test');

export default function setup(project: TestProject) {
  project.provide('llamaServer', find('llama-server', join(CACHE, 'llama'), 'llama.cpp', 'about 1 GB'));
  project.provide('ollama', find('ollama', join(CACHE, 'ollama'), 'ollama', 'about 100 MB'));
}

/** Finds a program on PATH or in the user's cache, and installs its CPU build in the cache if it is in neither. */
function find(program: string, prefix: string, condaPackage: string, size: string) {
  const found = onPath(program) ?? join(prefix, 'bin', program);
  if (isExecutable(found)) return found;
  if (onPath('micromamba') === undefined) {
    throw new Error(
      `These tests need ${program}, and micromamba is not here to install it.\n` +
        `Put ${program} on PATH, or install micromamba and run this again.`,
    );
  }
  console.log(`Installing ${program} in ${prefix} (${size}).`);
  spawnSync('micromamba', ['create', '-y', '-p', prefix, '-c', 'conda-forge', `${condaPackage}=*=cpu*`], {
    stdio: 'inherit',
  });
  if (isExecutable(found)) return found;
  throw new Error(
    `micromamba could not install ${program}.\nRemove ${prefix} and try again, or put ${program} on PATH.`,
  );
}

function onPath(name: string) {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, name)).find(isExecutable);
}

function isExecutable(path: string) {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
