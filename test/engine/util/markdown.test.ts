import { expect, test } from 'vitest';
import { code, codeBlock, codeInTable, prose } from '../../../src/engine/util/markdown.js';

test.each([
  ['Stage 1 (poisson 4.9/s) met 99%; is it enough?', 'Stage 1 (poisson 4.9/s) met 99%; is it enough?'],
  ['Raise --samples, because of (ttft<1s).', 'Raise `--samples`, because of (`ttft<1s`).'],
  ['ask @all of #12 at https://a.b or www.a.b :x:', 'ask `@all` of `#12` at `https://a.b` or `www.a.b` `:x`:'],
  ['1. ![a](b) **c** `d &amp;', '`1.` `![a](b)` `**c**` `` `d `` `&amp`;'],
  ['It is loss=(\\S+), (\\d+)ms or (a=(.*)).', 'It is `loss=(\\S+)`, `(\\d+)ms` or (`a=(.*)`).'],
  ['It said:\n  # a *b*\n\n- c\x1b[2J', 'It said:<br>`# a *b*`<br>`-` c'],
])('prose keeps %j as text', (text, written) => {
  expect(prose(text)).toBe(written);
});

test('no text can end its span, its cell or its block', () => {
  expect(code('a``b\nc')).toBe('``` a``b c ```');
  expect(codeInTable('a|`*')).toBe('<code>a&#124;&#96;&#42;</code>');
  expect(codeBlock('a\n```\x1b', 'sh')).toBe('````sh\na\n```\n````');
});
