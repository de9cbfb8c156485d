import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { expect, test } from 'vitest';

const SOURCE = join(import.meta.dirname, '../src');
/** The dashboard only watches and steers a session, so it needs no more of the engine than these folders. */
const FOR_THE_DASHBOARD = ['util', 'protocol', 'logs', 'client'];

const imports = readdirSync(SOURCE, { recursive: true, encoding: 'utf8' })
  .filter((file) => /\.tsx?$/.test(file))
  .flatMap((file) =>
    [...readFileSync(join(SOURCE, file), 'utf8').matchAll(/(?:from |import\()'([^']+)'/g)].map(([, name = '']) => ({
      from: file,
      to: name.startsWith('.') ? relative(SOURCE, join(SOURCE, dirname(file), name)) : name,
    })),
  );

function mayImport(from: string, to: string) {
  const [area, folder = ''] = from.split('/');
  const [targetArea, targetFolder = ''] = to.split('/');
  const draws = ['ink', 'react'].includes(to);
  if (area === 'report-page')
    return /^(uplot$|report-page\/|engine\/(report\/html\/(chart|format)|util\/format)\.js$)/.test(to);
  if (targetArea === 'report-page') return false;
  if (area === 'ui')
    return folder === 'cli' ? !draws : targetArea !== 'engine' || FOR_THE_DASHBOARD.includes(targetFolder);
  return targetArea !== 'ui' && !draws;
}

test('imports run one way', () => {
  expect(imports.length).toBeGreaterThan(100);
  expect(imports.filter(({ from, to }) => !mayImport(from, to))).toEqual([]);
});
