import { expect, test } from 'vitest';
import { format } from '../../../src/engine/report/html/chart.js';
import {
  formatCompact,
  formatExactShare,
  formatFixed,
  formatGib,
  formatInteger,
  formatLatency,
  formatMemory,
  formatNumber,
  formatShare,
} from '../../../src/engine/util/format.js';

test('memory prints one way in messages, on screens and in the HTML report', () => {
  expect([formatMemory(4096), `${formatGib(4096)} GiB`, format(4096, 'mib')]).toEqual(Array(3).fill('4.00 GiB'));
});

test.each([
  [4, '4', '4.00'],
  [9.996, '10', '10.0'],
  [99.96, '100', '100'],
  [5094.4, '5,094', '5,094'],
])('%d has three digits, or all those of an integer', (value, inSentence, inColumn) => {
  expect([formatNumber(value), formatFixed(value)]).toEqual([inSentence, inColumn]);
});

test('a measured share is rounded down, and one that the user set keeps its digits', () => {
  expect([formatShare(0.98999), formatExactShare(0.9995), formatExactShare(0.07)]).toEqual(['98.9%', '99.95%', '7%']);
});

test('an unknown value is a dash, never zero', () => {
  for (const each of [formatInteger, formatNumber, formatFixed, formatCompact, formatShare, formatLatency, formatGib])
    expect(each(null)).toBe('–');
});
