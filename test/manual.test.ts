// Holds the manual to the code. test/real and test/cluster run the commands of the README and the tutorials.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from './support/manual.js';

const read = (path: string) => readFileSync(join(ROOT, path), 'utf8');
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found = '']) => found);

function filesIn(folder: string, extension: RegExp) {
  const names = readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' });
  return names.filter((name) => extension.test(name)).map((name) => join(folder, name));
}

const PAGES = ['README.md', 'CONTRIBUTING.md', ...filesIn('docs', /\.md$/)];

function isTarget(path: string, anchor: string | undefined) {
  if (!existsSync(join(ROOT, path))) return false;
  const slug = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');
  return (
    anchor === undefined ||
    matches(read(path), /^#+ (.*)/gm)
      .map(slug)
      .includes(anchor)
  );
}

test('every link leads to a file and a heading', () => {
  const broken = PAGES.flatMap((page) =>
    matches(read(page), /\]\((?!https:)([^)]+)\)/g)
      .filter((link) => {
        const [path, anchor] = link.split('#');
        return !isTarget(path ? join(dirname(page), path) : page, anchor);
      })
      .map((link) => `${page}: ${link}`),
  );
  expect(broken).toEqual([]);
});

test('the README links to every page', () => {
  expect(PAGES.slice(1).filter((page) => !read('README.md').includes(`(${page})`))).toEqual([]);
});

test('every source file that the manual names exists', () => {
  const files = ['src', 'test', 'scripts'].flatMap((folder) => filesIn(folder, /\.[jt]sx?$/));
  const named = PAGES.flatMap((page) => matches(read(page), /`([\w/-]+\.[jt]sx?)`/g));
  expect(named.length).toBeGreaterThan(20);
  expect(named.filter((name) => !files.some((file) => `/${file}`.endsWith(`/${name}`)))).toEqual([]);
});

test('the manual explains the warning codes that are written out in the engine', () => {
  const source = filesIn('src/engine', /\.ts$/).map(read).join('');
  const codes = new Set(matches(source, /(?:code: |makeWarning\(\s*|warnOnce\(\s*)'([a-z_]+)'/g));
  expect(codes.size).toBeGreaterThan(50);
  expect([...codes].filter((code) => !read('docs/warnings.md').includes(`\`${code}\``))).toEqual([]);
});
