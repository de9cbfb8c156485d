import type { Bound } from '../protocol/slo.js';
import { asList, asMilliseconds, kind } from '../util/values.js';

const BOUND = /^(ttft|tpot|itl|latency|e2e)(?:\.(mean|median|max|p\d+(?:[._]\d+)?))?(<=?)([\d.]+(?:ms|[smh]))$/;
const NAMED = { median: 50, max: 100 };

export const sloBounds = kind(
  "bounds on ttft, tpot, itl or latency, with units and in quotes, such as 'ttft<200ms,latency.p99<5s'",
  (value) => {
    const bounds =
      asList(value)
        ?.flatMap((each) => each.split(','))
        .map(readBound) ?? [];
    if (bounds.length === 0 || !bounds.every((bound) => bound !== undefined)) return undefined;
    return [...new Map(bounds.map((bound) => [bound.text, bound])).values()];
  },
);

function readBound(written: string): Bound | undefined {
  const text = written.replace(/\s+/g, '').toLowerCase();
  const [, name, word, sign, limit] = BOUND.exec(text) ?? [];
  const limitMs = asMilliseconds(limit);
  const percent = word === 'median' || word === 'max' ? NAMED[word] : Number(word?.slice(1).replace('_', '.'));
  if (limitMs === undefined || percent > 100) return undefined;
  return {
    text,
    figure: name === 'ttft' || name === 'tpot' || name === 'itl' ? name : 'latency',
    statistic: word === undefined ? null : word === 'mean' ? word : percent,
    limit_ms: limitMs,
    inclusive: sign === '<=',
  };
}
