import * as v from 'valibot';
import { figureNamed, type RankMetric } from '../protocol/figure-keys.js';
import type { Search, Sweep } from '../protocol/load.js';
import type { Bound } from '../protocol/slo.js';
import { commaList, described, duration, positiveNumber, read, text, wholeNumber } from '../util/schemas.js';
import { oneLine } from '../util/text.js';

const BOUND = /^(ttft|tpot|itl|latency|e2e)(?:\.(mean|median|max|p\d+(?:[._]\d+)?))?(<=?)([\d.]+(?:ms|[smh]))$/;
const NAMED = { median: 50, max: 100 };

export const sloBounds = described(
  "bounds on ttft, tpot, itl or latency, with units and in quotes, such as 'ttft<200ms,latency.p99<5s'",
  v.pipe(
    commaList,
    v.mapItems(readBound),
    v.array(v.custom<Bound>(Boolean)),
    v.transform((bounds) => [...new Map(bounds.map((bound) => [bound.text, bound])).values()]),
  ),
);

export const sweepLevels = described(
  "the form concurrency=1,2,4 or rate=5,10,20 (for a server's setting, use --grid)",
  levelsJoinedBy(','),
);

export const searchRange = described(
  'the form rate=1..200 or concurrency=1..64, with the lower first',
  v.pipe(
    levelsJoinedBy('..'),
    v.check(({ levels }) => levels.length === 2),
    v.transform(({ knob, levels: [low = 0, high = 0] }): Search => ({ knob, low, high })),
    v.check(({ low, high }) => low < high),
  ),
);

const DERIVED = new Map<string, RankMetric>([
  ['cost', 'cost'],
  ['tokens-per-user', 'tokens_per_user'],
]);

export const rankMetric = described(
  'goodput, throughput, output-tokens, input-tokens, tokens-per-user, cost, or a timing such as ttft.p99',
  v.pipe(
    text,
    v.transform((name): unknown => DERIVED.get(name.toLowerCase().replaceAll('_', '-')) ?? figureNamed(name)),
    v.custom<RankMetric>(Boolean),
  ),
);

function levelsJoinedBy(separator: string): v.GenericSchema<unknown, Sweep> {
  return v.pipe(
    commaList,
    v.transform((items): unknown => {
      const [, knob, list = ''] = /^\s*(\w+)\s*=(.*)$/.exec(items.join(',').toLowerCase()) ?? [];
      return { knob, levels: list.split(separator) };
    }),
    v.variant('knob', [
      v.object({ knob: v.literal('concurrency'), levels: v.array(wholeNumber(1)) }),
      v.object({ knob: v.literal('rate'), levels: v.array(positiveNumber) }),
    ]),
  );
}

function readBound(written: string): Bound | undefined {
  const colon = written.lastIndexOf(':');
  const group = oneLine(written.slice(0, Math.max(0, colon)));
  const bound = written
    .slice(colon + 1)
    .replace(/\s+/g, '')
    .toLowerCase();
  const [, name, word, sign, limit] = BOUND.exec(bound) ?? [];
  const limitMs = read(duration, limit);
  const percent = word === 'median' || word === 'max' ? NAMED[word] : Number(word?.slice(1).replace('_', '.'));
  if (limitMs === undefined || percent > 100 || (colon >= 0 && group === '')) return undefined;
  return {
    ...(group === '' ? { text: bound } : { text: `${group}:${bound}`, group }),
    figure: name === 'ttft' || name === 'tpot' || name === 'itl' ? name : 'latency',
    statistic: word === undefined ? null : word === 'mean' ? word : percent,
    limit_ms: limitMs,
    inclusive: sign === '<=',
  };
}
