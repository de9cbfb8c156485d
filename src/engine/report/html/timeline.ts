import type { TimedEvent } from '../../protocol/events.js';
import type { Mark } from '../../protocol/inspect.js';
import type { Report } from '../../protocol/report.js';
import { FILES } from '../../protocol/session-folder.js';
import type { Bound } from '../../protocol/slo.js';
import { ChartHistory, type Place } from '../../store/chart-history.js';
import type { Db } from '../../store/schema.js';
import { bands } from './bands.js';
import { type Axis, type Colour, format, type Overlay } from './chart.js';
import type { Grid } from './grid.js';
import { jobLanes } from './jobs.js';
import { definitions, type HtmlContent, html, section, stacked } from './markup.js';
import { timeCharts } from './time-charts.js';

const POINTS = 400;
const ROWS_AT_A_TIME = 500;
const EVENTS_LISTED = 50;

export function timeline(
  db: Db,
  report: Report,
  grid: Grid | null,
  bounds: Bound[],
  events: TimedEvent[],
): HtmlContent {
  const chartHistory = new ChartHistory(db);
  while (chartHistory.catchUp(ROWS_AT_A_TIME));
  const history = chartHistory.history(POINTS);
  const place: Place = (atMs) => chartHistory.place(atMs);
  const x: Axis = { unit: 'clock', range: [0, history.span_s] };
  const marks = history.marks.filter(({ kind }) => kind !== 'stage');
  const lanes = jobLanes(db, place, x);
  const overlay: Overlay = {
    rules: marks.map((mark) => ({ at: mark.at_s, label: nameOf(mark), colour: colourOf(mark) })),
    bands: bands(events, grid, place, history.span_s),
  };
  const tails = chartHistory.tails(POINTS);
  const figures = [
    lanes?.figure ?? null,
    ...timeCharts(report, { history, tails, x, bounds, hasLanes: lanes !== null }),
  ];
  const listed = definitions(
    marks
      .slice(-EVENTS_LISTED)
      .map((mark) => [`At ${format(mark.at_s, 'clock')}`, [nameOf(mark), mark.note && `: ${mark.note}`]]),
  );
  const notes = [
    `The charts begin at the start of the session, and have one value every ${format(history.step_s, 'clock')}.`,
    lanes?.note ??
      (tails.latency.some(Boolean) &&
        ' A timing counts in the second in which its request ended, and p99 is that of the worst second.'),
    grid && ' Each band is a configuration, from the start of its servers.',
    marks.length > EVENTS_LISTED && ` Only the latest events are marked and listed: ${FILES.events} has them all.`,
    figures.some(Boolean) && html`<span class="hint"> Drag across a chart to zoom, and double-click to go back.</span>`,
  ];
  return section('Timeline', [stacked(figures, overlay), listed], notes);
}

function nameOf({ kind, worker }: Mark): string {
  return kind === 'died' ? `${worker} died` : [kind, worker].filter(Boolean).join(' ');
}

function colourOf({ kind }: Mark): Colour {
  if (kind === 'resume' || kind === 'restart') return 'good';
  return kind === 'kill' || kind === 'died' || kind === 'cancel' ? 'bad' : 'amber';
}
