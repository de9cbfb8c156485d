import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { type HistoryPoint, hasEnded } from '../../engine/protocol/snapshot.js';
import { formatCompact, formatFixed, formatLatency } from '../../engine/util/format.js';
import { isSide } from '../layout/shape.js';
import { hasCurve } from '../state/stages.js';
import type { LoadedView } from '../state/view.js';
import { paceOf } from '../text/pace.js';
import { dim, fit, joinFitting, type Line, styled } from '../widgets/line.js';
import { sparkline } from '../widgets/sparkline.js';
import type { Timing } from './stage-figures.js';

export const FIGURES_WIDTH = 28;
const HISTORY_S = 60;

/** The latencies and rates, each beside its last minute. With too few rows, the heading goes first. */
export function figures(view: LoadedView, width: number, rows: number): Line[] {
  const { live, state } = view.snapshot;
  const labelWidth = isSide(view.size) ? FIGURES_WIDTH - 2 : FIGURES_WIDTH;
  const chartWidth = hasEnded(state) ? 0 : Math.max(0, Math.min(HISTORY_S, width - labelWidth));
  const beside = (label: Line, key: keyof HistoryPoint): Line => {
    const values = live.history.map((point) => point[key]);
    // Room above keeps steady series apart, and light.
    const top = 1.75 * Math.max(0, ...values.slice(-chartWidth).map((value) => value ?? 0));
    return [...fit(label, labelWidth), ...sparkline(values, chartWidth, 1, top).map((text) => styled('accent', text))];
  };
  const cells = (name: string, middle: string, tail: string): string[] => [
    name.padEnd(labelWidth - 18),
    middle.padStart(8) + tail.padStart(9),
  ];
  const lines = timingsOf(view).map(([name, key]) => {
    const { p50, p99 } = (view.report ?? live)[key];
    const [label = '', values = ''] = cells(name, formatLatency(p50), formatLatency(p99));
    return beside([dim(label), values], key);
  });
  const rateKey = live.output_tokens_per_s === null ? 'samples_per_s' : 'output_tokens_per_s';
  const rates = hasRateRow(view) ? [beside(joinFitting(rateWords(view, false), labelWidth), rateKey)] : [];
  const scope = scopeOf(view);
  const heading = [
    dim(
      `${scope}${'p50'.padStart(labelWidth - 10 - scope.length)}${'p99'.padStart(9)} ${chartWidth >= 9 ? `last ${chartWidth} s` : ''}`,
    ),
  ];
  if (rows < 2) return [summary(view, width)];
  return [heading, ...lines.slice(0, Math.max(1, rows - 1 - rates.length)), ...rates].slice(0, rows);
}

export function figureRows(view: LoadedView): number {
  return 1 + timingsOf(view).length + Number(hasRateRow(view));
}

/** The figures in one row. */
export function summary(view: LoadedView, width: number): Line {
  const timings = timingsOf(view).flatMap(([name, key], index, all): Line[] => {
    const scope = index === 0 ? `${scopeOf(view)} `.trimStart() : '';
    const { p50, p99 } = (view.report ?? view.snapshot.live)[key];
    return [
      [dim(`${scope}${name} p50 `), formatLatency(p50)],
      ...(all.length === 1 ? [[dim('p99 '), formatLatency(p99)]] : []),
    ];
  });
  return joinFitting([...(hasRateRow(view) ? rateWords(view, false) : []), ...timings], width);
}

/** Rates cover the last ten seconds. For an ended session, and for jobs, they cover the whole session. */
export function rateWords({ snapshot, report }: LoadedView, short: boolean): Line[] {
  const { value, unit } = paceOf(snapshot, report);
  const tokens = (hasEnded(snapshot.state) ? report?.throughput : snapshot.live)?.output_tokens_per_s ?? null;
  const pace = formatFixed(value).padStart(4);
  const tokenPace = formatCompact(tokens).padStart(5);
  const brief = short || (tokens !== null && pace.length + tokenPace.length > 9);
  const { noun } = CAPABILITIES[snapshot.target];
  // The column is too narrow for "requests/s" beside the token rate.
  const name = noun === 'request' ? ' req' : ` ${noun}s`;
  return [[pace, dim(`${brief ? '' : name}/${unit}`)], ...(tokens === null ? [] : [[tokenPace, dim(' tok/s')]])];
}

/** What the percentiles cover, where there are several stages. */
function scopeOf(view: LoadedView): string {
  if (!hasCurve(view)) return '';
  if (view.report !== null) return 'all stages';
  return hasEnded(view.snapshot.state) ? 'last stage' : 'this stage';
}

/** In the side pane the header has the rates. */
function hasRateRow({ size, options }: LoadedView): boolean {
  return !isSide(size) || options.pane !== null;
}

function timingsOf({ snapshot: { target, live }, report }: LoadedView): [name: string, key: Timing][] {
  if (CAPABILITIES[target].processPerSample) return [['duration', 'latency_ms']];
  const { ttft_ms, latency_ms } = report ?? live;
  if (ttft_ms.p50 === null && (latency_ms.p50 !== null || !CAPABILITIES[target].takesPrompts))
    return [['latency', 'latency_ms']];
  return [
    ['TTFT', 'ttft_ms'],
    ['TPOT', 'tpot_ms'],
    ['latency', 'latency_ms'],
  ];
}
