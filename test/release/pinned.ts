import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { fixture } from '../support/box.js';

/**
 * Fails if a line of the list `fixtures/data/released/NAME.txt` is not among those found in this build.
 * With PIN_RELEASE=1, what was found is first added to the list. No line is ever removed.
 */
export function expectStillThere(name: string, found: string[]) {
  if (process.env.PIN_RELEASE === '1') {
    const lines = new Set([...(existsSync(pathOf(name)) ? pinned(name) : []), ...found]);
    writeFileSync(pathOf(name), `${[...lines].sort().join('\n')}\n`);
  }
  const missing = pinned(name).filter((line) => !found.includes(line));
  expect.soft(missing, `These lines of released/${name}.txt were released, and are gone`).toEqual([]);
}

export function pinned(name: string) {
  return readFileSync(pathOf(name), 'utf8').trimEnd().split('\n');
}

/** The path of every key in some JSON values, as jq writes it: `.workers[].id`. */
export function keyPaths(values: unknown[], prefix = ''): string[] {
  const paths = values.flatMap((value) => {
    if (Array.isArray(value)) return keyPaths(value, `${prefix || '.'}[]`);
    if (typeof value !== 'object' || value === null) return [];
    return Object.entries(value).flatMap(([key, inner]) => [
      `${prefix}.${key}`,
      ...keyPaths([inner], `${prefix}.${key}`),
    ]);
  });
  return [...new Set(paths)];
}

function pathOf(name: string) {
  return fixture(`data/released/${name}.txt`);
}
