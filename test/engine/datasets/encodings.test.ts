import { expect, test } from 'vitest';
import { findPreset, readPreset } from '../../../src/engine/plan/presets.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import { open, saved } from './open.js';

const latin1 = (text: string) => Buffer.from(text, 'latin1');
const ASCII_HEAD = 'a plain prompt\n'.repeat(100_000);

test.each<[string, Buffer, string[]]>([
  ['UTF-8', Buffer.from(`${ASCII_HEAD}café “5 €”\n`), []],
  ['Windows-1252', latin1(`${ASCII_HEAD}caf\xe9 \x935 \x80\x94\n`), ['encoding_assumed']],
  ['big-endian UTF-16', Buffer.from(`\uFEFF${ASCII_HEAD}café “5 €”\n`, 'utf16le').swap16(), []],
])('%s is read correctly after 1.5 MB of ASCII', async (_, content, codes) => {
  const { rows, warnings } = await open('a.txt', content);
  expect(rows.at(-1)?.input).toBe('café “5 €”');
  expect(warnings.map(({ code }) => code)).toEqual(codes);
});

test.each([
  ['windows-1251', '\xcf\xf0\xe8\xe2\xe5\xf2', 'Привет'],
  ['windows-1252', 'caf\xe9 \x80', 'café €'],
  ['shift_jis', '\x93\xfa\x96\x7b', '日本'],
])('--encoding %s is used without a warning', async (encoding, bytes, input) => {
  expect(await open('a.txt', latin1(bytes), { encoding })).toMatchObject({ rows: [{ input }], warnings: [] });
});

test('bytes that do not fit --encoding are refused with their line, and so is an unknown encoding', async () => {
  await expect(open('a.txt', latin1('a\nb\ncaf\xe9 au lait\n'), { encoding: 'utf-8' })).rejects.toThrow(
    'a.txt, line 3: it is not UTF-8',
  );
  expect(() => parseSettings({ encoding: 'klingon' }, null)).toThrow('--encoding takes an encoding such as');
});

test('a wrong guess at the encoding is shown in the warning, and named in an error', async () => {
  const cyrillic = latin1('\xe2\xee\xef\xf0\xee\xf1,id\n\xcf\xf0\xe8\xe2\xe5\xf2,1\n');
  const advice = 'If "âîïðîñ,id" looks wrong, name its encoding with --encoding.';
  expect((await open('a.txt', cyrillic)).warnings[0]?.message).toContain(advice);
  await expect(open('a.csv', cyrillic, { column: 'вопрос' })).rejects.toThrow(advice);
});

test('a preset in Windows-1252 is read with a warning', async () => {
  const warnings: string[] = [];
  const preset = findPreset(saved('a.yaml', latin1('name: caf\xe9\n')));
  expect(await readPreset(preset, (message) => warnings.push(message))).toEqual({ name: 'café' });
  expect(warnings).toEqual([expect.stringContaining('read as Windows-1252')]);
});
