import { gpuIdOf } from '../../protocol/gpu-id.js';
import type { History, Track } from '../../protocol/inspect.js';
import { nounOf, type Report } from '../../protocol/report.js';
import type { Bound } from '../../protocol/slo.js';
import type { Tails } from '../../store/chart-history.js';
import { capitalized } from '../../util/text.js';
import { latencyName } from '../../wording/report.js';
import type { Axis, Colour, Rule, Series } from './chart.js';
import { figure, type HtmlContent } from './markup.js';
import { limitsOn, timingAxis } from './slo-limits.js';

/** With this few jobs, the lanes show everything that charts of rates and medians would. */
const FEW_JOBS = 100;
const PERCENT: Axis = { unit: 'percent', range: [0, 100] };
const NUMBER: Axis = { unit: 'number' };
const GPU_COLOURS: Colour[] = ['blue', 'teal', 'amber'];

type Line = [label: string, colour: Colour, values: Track];

interface TimeData {
  history: History;
  tails: Tails;
  x: Axis;
  bounds: Bound[];
  hasLanes: boolean;
}

/** Returns the timeline's charts of values over time. */
export function timeCharts(report: Report, { history, tails, x, bounds, hasLanes }: TimeData): HtmlContent[] {
  const { step_s, span_s, gpus } = history;
  const xs = history.in_flight.map((_, index) => (index * step_s + Math.min(span_s, (index + 1) * step_s)) / 2);
  const chart = (title: string, y: Axis, all: Line[], limits: Rule[] = []): HtmlContent => {
    const known = all.filter(([, , values]) => values.some((value) => value !== null));
    const shape = known.length === 1 ? 'area' : 'line';
    const series = known.map(([label, colour, values]): Series => ({ label, colour, values, shape }));
    const legend = series.every(({ label }) => label === '') ? 'none' : 'own';
    return series.length > 0 && xs.length > 1 && figure(title, { kind: 'series', x, y, xs, series, legend, limits });
  };
  const timing = (name: string, key: keyof Tails): HtmlContent => {
    const [median, tail, limits] = [history[`${key}_ms`], tails[key], limitsOn(key, bounds)];
    const y = timingAxis(
      [...median, ...tail].filter((value) => value !== null),
      limits,
    );
    return chart(
      `${name} over time`,
      y,
      [
        ['p99', 'amber', tail],
        ['p50', 'blue', median],
      ],
      limits,
    );
  };
  const perGpu = (key: 'util_percent' | 'memory_used_mb'): Line[] =>
    gpus.map((gpu, index) => [
      `GPU ${gpuIdOf(gpu)}`,
      (gpus.length <= GPU_COLOURS.length && GPU_COLOURS[index]) || index / (gpus.length - 1),
      gpu[key],
    ]);
  const ifAny = (track: Track): Track => (track.some(Boolean) ? track : []);
  const totalMb = Math.max(0, ...report.gpus.map((gpu) => gpu.memory_total_mb ?? 0));
  const samples = [
    chart('Load', NUMBER, [
      ['in flight', 'blue', history.in_flight],
      ["in the servers' queues", 'amber', history.waiting],
    ]),
    chart(`${capitalized(nounOf(report))}s/s`, NUMBER, [
      ['completed', 'teal', history.samples_per_s],
      ['failed', 'bad', ifAny(history.failed_per_s)],
    ]),
    chart('Output tokens/s', NUMBER, [['', 'teal', ifAny(history.output_tokens_per_s)]]),
    timing('TTFT', 'ttft'),
    timing('TPOT', 'tpot'),
    timing(capitalized(latencyName(report)), 'latency'),
  ];
  return [
    ...(report.samples.issued > (hasLanes ? FEW_JOBS : 0) ? samples : []),
    chart('Fullest KV cache', PERCENT, [['', 'amber', history.kv_cache_percent]]),
    chart('GPU utilization', PERCENT, perGpu('util_percent')),
    chart('GPU memory', { unit: 'mib', ...(totalMb > 0 && { range: [0, totalMb] }) }, perGpu('memory_used_mb')),
  ];
}
