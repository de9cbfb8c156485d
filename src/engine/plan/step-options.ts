import type { Search, Sweep } from '../protocol/load.js';
import { asList, asNumber, kind } from '../util/values.js';

export const sweepLevels = kind<Sweep>('the form concurrency=1,2,4 or rate=5,10,20', (value) => readLevels(value, ','));

export const searchRange = kind<Search>('the form rate=1..200 or concurrency=1..64, with the lower first', (value) => {
  const { knob, levels: [low, high, another] = [] } = readLevels(value, '..') ?? {};
  return knob && low && high && low < high && another === undefined ? { knob, low, high } : undefined;
});

function readLevels(value: unknown, separator: string): Sweep | undefined {
  const [, knob, list = ''] =
    /^\s*(concurrency|rate)\s*=(.*)$/.exec(asList(value)?.join(',').toLowerCase() ?? '') ?? [];
  if (knob !== 'concurrency' && knob !== 'rate') return undefined;
  const levels = list.split(separator).map((each) => asNumber(each) ?? 0);
  return levels.every((level) => level > 0 && (knob === 'rate' || Number.isSafeInteger(level)))
    ? { knob, levels }
    : undefined;
}
