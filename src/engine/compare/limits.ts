import { type FigureKey, FLAG_NAMES, figureNamed, higherIsBetter } from '../protocol/figure-keys.js';
import { UsageError } from '../util/errors.js';
import { formatExactShare } from '../util/format.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { asNumber } from '../util/values.js';
import type { Gate, MetricLimit } from './comparison.js';

export type Limits = Pick<Gate, 'fail_on' | 'limits'>;

const EXAMPLE = "--fail-on 'ttft.p50>10%,throughput<-5%'";
const TIMING_NAMES = ['ttft', 'tpot', 'itl', 'latency'];

/** Reads the values of `--fail-on`. Each is a list of limits on single metrics, with at most one share for all others. */
export function parseLimits(values: string[]): Limits {
  const items = values.flatMap((value) => value.split(',')).map((item) => item.trim());
  const isNamed = (item: string): boolean => /^[a-z]|[<>]/i.test(item);
  const shares = items.filter((item) => !isNamed(item)).map(readShare);
  if (shares.length > 1) throw new UsageError('--fail-on has more than one limit for all metrics. Give one.');
  const limits = items.filter(isNamed).map(readLimit);
  const repeated = limits.find(({ figure }, at) => limits.findIndex((each) => each.figure === figure) < at);
  if (repeated) throw new UsageError(`--fail-on has a second limit on the metric of ${repeated.text}. Give one.`);
  return { fail_on: shares[0] ?? null, limits };
}

function readShare(written: string): number {
  const share = shareOf(written);
  if (share !== undefined && share >= 0 && share < 1) return share;
  throw new UsageError(
    `--fail-on takes a share below 100%, such as 5% or 0.05, not "${oneLine(written)}".\nFor single metrics, write: ${EXAMPLE}`,
  );
}

function readLimit(written: string): MetricLimit {
  const [, word = '', sign, amount = ''] = /^([^<>=:]*)(?:([<>]|[=:])=?(.*))?$/s.exec(written) ?? [];
  const name = word.trim().toLowerCase();
  const figure = readMetric(name);
  const proper = (size: string): string => `${name}${higherIsBetter(figure) ? '<-' : '>'}${size}`;
  const refuse = (problem: string, size = '10%'): UsageError =>
    new UsageError(`--fail-on ${oneLine(written)} ${problem}\nWrite: --fail-on '${proper(size)}'`);
  if (sign === undefined)
    throw refuse('has no limit. Without quotes, the shell takes > and < as redirections, and may have made a file.');
  const share = shareOf(amount.replace('−', '-'));
  if (share === undefined)
    throw refuse('needs a change from the baseline, in percent. An absolute bound belongs in --slo.');
  const limit = Math.abs(share);
  const size = formatExactShare(limit);
  if (higherIsBetter(figure) ? sign !== '<' || share > 0 : sign !== '>' || share < 0)
    throw refuse(
      `does not describe a loss, since ${name} is worse when it ${higherIsBetter(figure) ? 'falls' : 'rises'}.`,
      size,
    );
  if (limit >= 1 && !figure.includes('_ms.')) throw refuse('could never be broken. Give a limit below 100%.');
  return { figure, limit, text: proper(size) };
}

function readMetric(name: string): FigureKey {
  const figure = figureNamed(name);
  if (figure !== undefined) return figure;
  const [timing = '', statistic] = name.split('.');
  const hint = statistic && figureNamed(timing) ? '' : didYouMean(timing, [...FLAG_NAMES.keys(), ...TIMING_NAMES]);
  throw new UsageError(
    `--fail-on knows no metric "${oneLine(name, 60)}".${hint}\n` +
      `Name ${[...FLAG_NAMES.keys()].join(', ')}, or one of ${TIMING_NAMES.join(', ')} with .mean, .p50, .p90, .p95 or .p99.`,
  );
}

/** A bare 1 or 5 would be 100% or 500% as a share, and such a gate would pass nearly anything. */
function shareOf(written: string): number | undefined {
  const text = written.trim();
  const inPercent = text.endsWith('%');
  const number = asNumber(inPercent ? text.slice(0, -1) : text);
  if (number === undefined) return undefined;
  if (inPercent) return number / 100;
  return Math.abs(number) < 1 ? number : undefined;
}
