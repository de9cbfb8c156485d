import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';

const SOURCE = join(import.meta.dirname, '../src');
/** The dashboard only watches and steers a session, so it needs no more of the engine than these folders. */
const FOR_THE_DASHBOARD = ['util', 'protocol', 'wording', 'logs', 'client'];

const sources = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' }).filter((file) => /\.tsx?$/.test(file));
const imports = sources.flatMap((file) =>
  [...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name = '']) => ({
    from: file,
    to: name.startsWith('.') ? relative(SOURCE, join(SOURCE, dirname(file), name)) : name,
  })),
);

function mayImport(from: string, to: string) {
  const [area, folder = ''] = from.split('/');
  const [targetArea, targetFolder = ''] = to.split('/');
  if (area === 'report-page')
    return /^(uplot$|report-page\/|engine\/(report\/html\/(chart|format)|util\/format)\.js$)/.test(to);
  if (targetArea === 'report-page') return false;
  if (area === 'ui') return folder === 'cli' || targetArea !== 'engine' || FOR_THE_DASHBOARD.includes(targetFolder);
  return targetArea !== 'ui';
}

test('the engine imports nothing of the UI, and the dashboard little of the engine', () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(({ from, to }) => !mayImport(from, to))).toEqual([]);
});

test('only the components, the hooks, the apps and the code that mounts them import Ink or React', () => {
  const drawing = imports.filter(({ to }) => /^(ink|react)(\/|$)/.test(to)).map(({ from }) => from);
  const others = drawing.filter((file) => !/^ui\/(components|hooks|apps)\//.test(file));
  // The interface of a pane names the type of what a component returns.
  expect([...new Set(others)].sort()).toEqual([
    'ui/state/pane.ts',
    'ui/terminal/exit-on-error.tsx',
    'ui/terminal/mount.tsx',
  ]);
});

/** Returns the nodes that lie on a cycle or between two, by removing the others until none is left to remove. */
function inCycles(edges: string[][]): string[] {
  const [sources, targets] = [0, 1].map((end) => new Set(edges.map((edge) => edge[end])));
  const inner = edges.filter(([from, to]) => from !== to && targets.has(from) && sources.has(to));
  return inner.length === edges.length ? [...sources] : inCycles(inner);
}

const withoutExtension = (path: string) => path.replace(/\.\w+$/, '');
/** The command line counts as one folder, since its own files and those of its subfolders import each other. */
const uiFolder = (path: string) => (path.startsWith('ui/cli/') ? 'ui/cli' : dirname(path));
const topFolder = (path: string) => path.split('/')[1];

test.each([
  ['engine', 'files', withoutExtension],
  ['engine', 'folders', dirname],
  ['engine', 'top-level folders', topFolder],
  ['ui', 'files', withoutExtension],
  ['ui', 'folders', uiFolder],
  ['ui', 'top-level folders', topFolder],
])('src/%s has no import cycle between its %s', (area, _, nodeOf) => {
  const inside = imports.filter(({ from, to }) => from.startsWith(`${area}/`) && to.startsWith(`${area}/`));
  const edges = inside.map(({ from, to }) => [nodeOf(from), nodeOf(to)]);
  expect(inCycles(edges)).toEqual([]);
  const [from, to] = edges.find(([a, b]) => a !== b) ?? [];
  expect(inCycles([...edges, [to, from]])).toContain(from);
});

test('only planning and assembly ask which kind a target is', () => {
  const asksKind = /(?:(?:kind|target) [=!]==|case) '(?:openai|command|socket|torchserve|custom)'/;
  const asking = sources.filter((file) => asksKind.test(readFileSync(join(SOURCE, file), 'utf8')));
  expect(asking).toContain('engine/daemon/make-target.ts');
  expect(asking.filter((file) => !/^engine\/(plan|daemon)\//.test(file))).toEqual([]);
});
