import { CAPABILITIES } from '../../../../engine/protocol/capabilities.js';
import { gpuIdOf } from '../../../../engine/protocol/gpu-id.js';
import type { GpuStatus } from '../../../../engine/protocol/gpus.js';
import type { History, Track } from '../../../../engine/protocol/inspect.js';
import {
  formatCompact,
  formatDuration,
  formatFixed,
  formatGib,
  formatLatency,
  formatPercent,
  roundToDigits,
} from '../../../../engine/util/format.js';
import type { LoadedView } from '../../../state/view.js';
import type { Style } from '../../../text/style.js';
import { throughputOf } from '../../../text/throughput.js';
import type { Curve } from '../../common/plot.js';
import { averaged, forwardFill, windowSteps } from './job-tracks.js';

export interface ChartData {
  title: string;
  /** The first is an area, and a second a line. */
  curves: (Curve & { name: string })[];
  /** A value with its unit. */
  format(value: number): string;
  /** Formats a tick of the scale, in at most seven cells. */
  tick(value: number): string;
  /** The unit is shown apart when the scale has no room for it. */
  unit?: string;
  /** The end of the scale, where it has a natural one. */
  top: number | null;
}

type Unit = Pick<ChartData, 'format' | 'tick' | 'unit'>;

const plain = (value: number): string => (value >= 100 ? formatCompact(value) : String(roundToDigits(value, 2)));
const rate = (unit: string): Unit => ({ format: (value) => `${formatFixed(value)} ${unit}`, tick: plain, unit });
const COUNT: Unit = { format: (value) => (value >= 10 ? formatCompact(value) : plain(value)), tick: plain };
const PERCENT: Unit = { format: formatPercent, tick: formatPercent };
const MEMORY: Unit = { format: (value) => `${formatGib(value)} GiB`, tick: (value) => `${plain(value / 1024)} GiB` };
const TIME: Unit = {
  format: formatLatency,
  tick: (value) =>
    value < 1000 ? `${plain(value)} ms` : value < 1e7 ? `${plain(value / 1000)} s` : formatLatency(value),
};

/** The charts that this session has, the most important first. Charts of jobs' metrics replace those of their rate and duration. */
export function chartsOf(
  history: History,
  { snapshot, report }: Pick<LoadedView, 'snapshot' | 'report'>,
  hasJobCharts: boolean,
): ChartData[] {
  const { target, gpus, workers } = snapshot;
  const jobs = CAPABILITIES[target].processPerSample;
  const chart = (
    title: string,
    unit: Unit,
    values: Track,
    style: Style = 'accent',
    top: number | null = null,
  ): ChartData => ({
    title,
    ...unit,
    top,
    curves: [{ name: '', values, style }],
  });
  const rateChart = (title: string, perSecond: Track, style: Style): ChartData => {
    if (!jobs) return chart(title, rate(`${CAPABILITIES[target].noun}s/s`), perSecond, style);
    const { scale, unit } = throughputOf(snapshot, report);
    const steps = windowSteps(history);
    const values = averaged(history, perSecond, steps).map((value) => value && value * scale);
    const name = `over ${formatDuration(steps * history.step_s * 1000)}`;
    return { title, ...rate(`jobs/${unit}`), top: null, curves: [{ name, values, style }] };
  };
  const tokens =
    known(history.output_tokens_per_s) ||
    ((snapshot.generates ?? CAPABILITIES[target].takesPrompts) && !known(history.latency_ms));
  const load = chart(jobs ? 'Running' : 'In flight', COUNT, history.in_flight);
  if (known(history.waiting))
    load.curves.push({ name: 'waiting in the servers', values: history.waiting, style: null });

  // Other people's GPUs would blur the picture.
  const ours = history.gpus.filter((gpu) => workers.some((worker) => worker.gpus.includes(gpuIdOf(gpu))));
  const ofGpus = gpuCharts(ours.length > 0 ? ours : history.gpus, gpus);
  if (hasJobCharts) return [...ofGpus, load];
  return [
    tokens
      ? chart('Throughput', rate('tok/s'), history.output_tokens_per_s)
      : rateChart(jobs ? 'Jobs done' : 'Throughput', history.samples_per_s, 'accent'),
    jobs ? chart('Duration', TIME, forwardFill(history.latency_ms)) : chart('Latency', TIME, history.latency_ms),
    ...ofGpus,
    ...(known(history.ttft_ms) ? [chart('TTFT', TIME, history.ttft_ms)] : []),
    load,
    ...(known(history.kv_cache_percent) ? [chart('KV cache', PERCENT, history.kv_cache_percent, 'good', 100)] : []),
    ...(known(history.tpot_ms) ? [chart('TPOT', TIME, history.tpot_ms)] : []),
    ...(history.failed_per_s.some(Boolean) ? [rateChart('Failures', history.failed_per_s, 'bad')] : []),
  ];
}

export function gpuCharts(histories: History['gpus'], gpus: GpuStatus[]): ChartData[] {
  if (histories.length === 0) return [];
  const charted = new Set(histories.map(gpuIdOf));
  const totalsMb = gpus.flatMap((gpu) => (charted.has(gpuIdOf(gpu)) && gpu.memory_total_mb) || []);
  const utils = histories.map(({ util_percent }) => util_percent);
  const memories = histories.map(({ memory_used_mb }) => memory_used_mb);
  return [
    { title: 'GPU util', ...PERCENT, top: 100, curves: across(utils, ['mean', mean], ['idlest GPU', Math.min]) },
    {
      title: 'GPU memory',
      ...MEMORY,
      top: totalsMb.length > 0 ? Math.max(...totalsMb) : null,
      curves: across(memories, ['highest', Math.max], ['on the emptiest GPU', Math.min]),
    },
  ];
}

type Summary = [name: string, of: (...values: number[]) => number];

/** Any number of GPUs as two curves, so that a GPU that falls behind shows. */
function across(tracks: Track[], area: Summary, line: Summary): ChartData['curves'] {
  const [first = []] = tracks;
  if (tracks.length < 2) return [{ name: area[0], values: first, style: 'good' }];
  return [area, line].map(([name, summarize], index) => ({
    name,
    style: index === 0 ? 'good' : null,
    values: first.map((_, step) => {
      const values = tracks.map((track) => track[step] ?? null).filter((value) => value !== null);
      return values.length === 0 ? null : summarize(...values);
    }),
  }));
}

function mean(...values: number[]): number {
  return values.reduce((sum, value) => sum + value) / values.length;
}

function known(track: Track): boolean {
  return track.some((value) => value !== null);
}
