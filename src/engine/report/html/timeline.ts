import type { TimedEvent } from '../../protocol/events.js';
import type { History, Mark, Track } from '../../protocol/inspect.js';
import { describeLoad, type Load, levelOf } from '../../protocol/load.js';
import { nounOf, type Report } from '../../protocol/report.js';
import { latencyName } from '../../protocol/report-words.js';
import { FILES } from '../../protocol/session-folder.js';
import { ChartHistory, type Place } from '../../store/chart-history.js';
import type { Db } from '../../store/schema.js';
import { capitalized } from '../../util/text.js';
import { type Axis, type Band, type Colour, format, type Overlay, type Series } from './chart.js';
import { jobLanes } from './jobs.js';
import { definitions, figure, type HtmlContent, html, section, stacked } from './markup.js';

const POINTS = 400;
const ROWS_AT_A_TIME = 500;
const BANDS_SHOWN = 200;
const EVENTS_LISTED = 50;
/** With this few jobs, the lanes show everything that charts of rates and medians would. */
const FEW_JOBS = 100;
const PERCENT: Axis = { unit: 'percent', range: [0, 100] };
const GPU_COLOURS: Colour[] = ['blue', 'teal', 'amber'];

export function timeline(db: Db, report: Report, events: TimedEvent[]): HtmlContent {
  const chartHistory = new ChartHistory(db);
  while (chartHistory.catchUp(ROWS_AT_A_TIME));
  const history = chartHistory.history(POINTS);
  const place: Place = (atMs) => chartHistory.place(atMs);
  const x: Axis = { unit: 'clock', range: [0, history.span_s] };
  const marks = history.marks.filter(({ kind }) => kind !== 'stage');
  const lanes = jobLanes(db, place, x);
  const overlay: Overlay = {
    rules: marks.map((mark) => ({ at: mark.at_s, label: nameOf(mark), colour: colourOf(mark) })),
    bands: bands(events, place, history.span_s),
  };
  const figures = [lanes?.figure ?? null, ...timeCharts(history, report, x, lanes !== null)];
  const listed = definitions(
    marks
      .slice(-EVENTS_LISTED)
      .map((mark) => [`At ${format(mark.at_s, 'clock')}`, [nameOf(mark), mark.note && `: ${mark.note}`]]),
  );
  const notes = [
    `The charts begin at the start of the session, and have one value every ${format(history.step_s, 'clock')}.`,
    lanes?.note ?? null,
    marks.length > EVENTS_LISTED && ` Only the latest events are marked and listed: ${FILES.events} has them all.`,
    figures.some(Boolean) && html`<span class="hint"> Drag across a chart to zoom, and double-click to go back.</span>`,
  ];
  return section('Timeline', [stacked(figures, overlay), listed], notes);
}

function timeCharts(history: History, report: Report, x: Axis, jobs: boolean): HtmlContent[] {
  const { step_s, span_s, gpus } = history;
  const xs = history.in_flight.map((_, index) => (index * step_s + Math.min(span_s, (index + 1) * step_s)) / 2);
  const chart = (title: string, y: Axis, ...all: [label: string, colour: Colour, values: Track][]): HtmlContent => {
    const known = all.filter(([, , values]) => values.some((value) => value !== null));
    const series = known.map(
      ([label, colour, values]): Series => ({
        label,
        colour,
        values,
        shape: known.length === 1 ? 'area' : 'line',
      }),
    );
    return (
      series.length > 0 &&
      xs.length > 1 &&
      figure(title, {
        kind: 'series',
        x,
        y,
        xs,
        series,
        legend: series.every(({ label }) => label === '') ? 'none' : 'own',
      })
    );
  };
  const perGpu = (key: 'util_percent' | 'memory_used_mb'): [string, Colour, Track][] =>
    gpus.map((gpu, index) => [
      `GPU ${gpu.gpu_id}`,
      (gpus.length <= GPU_COLOURS.length && GPU_COLOURS[index]) || index / (gpus.length - 1),
      gpu[key],
    ]);
  const ifAny = (track: Track): Track => (track.some(Boolean) ? track : []);
  const totalMb = Math.max(0, ...report.gpus.map((gpu) => gpu.memory_total_mb ?? 0));
  const number: Axis = { unit: 'number' };
  const samples = [
    chart(
      'Load',
      number,
      ['in flight', 'blue', history.in_flight],
      ["in the servers' queues", 'amber', history.waiting],
    ),
    chart(
      `${capitalized(nounOf(report))}s/s`,
      number,
      ['completed', 'teal', history.samples_per_s],
      ['failed', 'bad', ifAny(history.failed_per_s)],
    ),
    chart('Output tokens/s', number, ['', 'teal', ifAny(history.output_tokens_per_s)]),
    chart(
      `Median ${latencyName(report)}`,
      { unit: 'ms' },
      [latencyName(report), 'blue', history.latency_ms],
      ['TTFT', 'amber', history.ttft_ms],
    ),
    chart('Median TPOT', { unit: 'ms' }, ['', 'blue', history.tpot_ms]),
  ];
  return [
    ...(report.samples.issued > (jobs ? FEW_JOBS : 0) ? samples : []),
    chart('Fullest KV cache', PERCENT, ['', 'amber', history.kv_cache_percent]),
    chart('GPU utilization', PERCENT, ...perGpu('util_percent')),
    chart('GPU memory', { unit: 'mib', ...(totalMb > 0 && { range: [0, totalMb] }) }, ...perGpu('memory_used_mb')),
  ];
}

/** Shades the stages, if there are several, and the times when every worker was paused. */
function bands(events: TimedEvent[], place: Place, endS: number): Band[] {
  const intervals = (type: 'stage' | 'clock'): (TimedEvent & { from: number; to: number })[] =>
    events
      .filter(({ event }) => event.type === type || event.type === 'opened')
      .map((each, index, all) => {
        const next = all[index + 1];
        return { ...each, from: place(each.atMs), to: next ? place(next.atMs) : endS };
      });
  const stages = intervals('stage').flatMap(({ event, from, to }): Band[] =>
    event.type === 'stage'
      ? [
          {
            from,
            to,
            label: `stage ${event.stage}, ${describeLoad(event.load)}`,
            shortLabel: shortLabel(event.load),
            colour: 'dim',
          },
        ]
      : [],
  );
  const pauses = intervals('clock').flatMap(({ event, from, to }): Band[] =>
    event.type === 'clock' && event.state === 'paused'
      ? [{ from, to, label: '', shortLabel: '', colour: 'amber' }]
      : [],
  );
  return [...(stages.length > 1 ? stages.slice(-BANDS_SHOWN) : []), ...pauses.slice(-BANDS_SHOWN)];
}

function shortLabel(load: Load): string {
  const level = levelOf(load);
  return level ? `${level.value}${level.knob === 'rate' ? '/s' : ''}` : '';
}

function nameOf({ kind, worker }: Mark): string {
  return kind === 'died' ? `${worker} died` : [kind, worker].filter(Boolean).join(' ');
}

function colourOf({ kind }: Mark): Colour {
  if (kind === 'resume' || kind === 'restart') return 'good';
  return kind === 'kill' || kind === 'died' || kind === 'cancel' ? 'bad' : 'amber';
}
