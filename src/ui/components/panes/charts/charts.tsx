import { type ReactElement, useMemo } from 'react';
import type { History } from '../../../../engine/protocol/inspect.js';
import { hasEnded } from '../../../../engine/protocol/snapshot.js';
import { formatClock, formatDuration } from '../../../../engine/util/format.js';
import { jobPage } from '../../../state/job-list.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { type LoadedView, runsJobs } from '../../../state/view.js';
import { printable } from '../../../text/cells.js';
import { clamp } from '../../../text/numbers.js';
import { type Shown, scrollTo, sliceShown } from '../../../text/scroll.js';
import { isWide } from '../../../text/size.js';
import { Awaiting } from '../../common/awaiting.js';
import { Stack } from '../../common/boxes.js';
import { PaneFrame } from '../../common/pane-frame.js';
import type { StatList } from '../../common/text.js';
import { type ChartData, chartsOf } from './chart-list.js';
import { axisOf, ChartStack, historyQuery } from './chart-stack.js';
import { JobChart, type JobChartData } from './job-chart.js';
import { jobChartQueries, jobCharts } from './job-lines.js';
import { columnAt, describeMark, MARK_STYLES, type TimeAxis } from './time-axis.js';

/** The four charts that matter most shrink to this height before any of them is left out. */
const MIN_CHART_ROWS = 3;
/** Further charts are shown only if every chart gets this height. */
const ROOMY_CHART_ROWS = 8;
const AXIS_ROWS = 2;
/** If there are charts of jobs' metrics, the pane shows one chart for every this many rows. */
const MIXED_CHART_ROWS = 8;
/** The preferred height of a chart of jobs' metrics. */
const JOB_CHART_ROWS = 14;

export const chartsPane: Pane = {
  Component: ChartsPane,
  right: true,
  sidewaysHint: 'time',
  queries: (view, { columns }) => [historyQuery(columns), ...(runsJobs(view) ? jobChartQueries(view, columns) : [])],

  height({ size }) {
    const preferred = 4 * MIN_CHART_ROWS + AXIS_ROWS;
    return {
      min: isWide(size) ? MIN_CHART_ROWS + AXIS_ROWS : preferred,
      preferred,
      max: Infinity,
      optional: !isWide(size),
    };
  },

  move(view, size, step) {
    const history = view.answers.history?.answer;
    const { total = 0, count = 0 } = history ? chooseCharts(view, history, size.rows).shown : {};
    if (count >= total) return { refusal: 'Every chart is on the screen. Press ← to read them at an earlier time.' };
    return { ui: { firstChart: scrollTo(view.ui.firstChart, step, total, count) } };
  },

  sideways({ answers, snapshot, ui }, size, direction) {
    const history = answers.history?.answer;
    if (!history) return { refusal: 'There is no history yet.' };
    const axis = axisOf(history, size.columns, hasEnded(snapshot.state));
    const column = Math.max(0, columnAt(axis, ui.cursorS ?? history.span_s) + direction);
    const cursorS = ((column + 0.5) / axis.columns) * axis.spanS;
    return { ui: { cursorS: cursorS < history.span_s ? cursorS : null } };
  },
};

function ChartsPane({ view, box }: PaneProps): ReactElement {
  const answered = view.answers.history;
  if (answered?.answer) return <LoadedCharts view={view} box={box} history={answered.answer} />;
  return (
    <PaneFrame box={box} title="Charts">
      <Awaiting subject="the history" failure={answered?.failure} columns={box.columns} />
    </PaneFrame>
  );
}

function LoadedCharts({ view, box, history }: PaneProps & { history: History }): ReactElement {
  const { cursorS, firstChart } = view.ui;
  const ended = hasEnded(view.snapshot.state);
  // biome-ignore lint/correctness/useExhaustiveDependencies: The charts change with the history, not with each snapshot.
  const { shown, byJob, charts } = useMemo(
    () => chooseCharts(view, history, box.rows),
    [history, firstChart, box.rows, view.report, view.answers.curves, view.ui.job?.id],
  );
  const stackRows =
    charts.length === 0
      ? 0
      : byJob.length === 0
        ? box.rows
        : clamp(
            box.rows - byJob.length * JOB_CHART_ROWS,
            charts.length * (MIN_CHART_ROWS + 1) + AXIS_ROWS,
            charts.length * ROOMY_CHART_ROWS + AXIS_ROWS,
          );
  const notes: StatList = [
    ...(cursorS === null ? [] : cursorNotes(axisOf(history, box.columns, ended), history, cursorS)),
    byJob.length > 0 && { as: 'dim', value: "metrics on each job's own clock" },
    charts.length > 0 && { as: 'dim', value: `whole session, ${formatDuration(history.step_s * 1000)} a point` },
  ];
  return (
    <PaneFrame box={box} title="Charts" notes={notes} shown={shown}>
      {byJob.map((chart, index) => {
        const height = Math.floor((box.rows - stackRows + index) / byJob.length);
        return (
          <Stack key={chart.name} height={height}>
            <JobChart {...chart} columns={box.columns} rows={height - Number(height > ROOMY_CHART_ROWS)} />
          </Stack>
        );
      })}
      {charts.length > 0 && (
        <ChartStack
          history={history}
          charts={charts}
          ended={ended}
          cursorS={cursorS}
          columns={box.columns}
          rows={stackRows}
        />
      )}
    </PaneFrame>
  );
}

/** Returns the charts that are on the screen. Those by job come first. */
function chooseCharts(
  view: LoadedView,
  history: History,
  rows: number,
): { shown: Shown & { total: number }; byJob: JobChartData[]; charts: ChartData[] } {
  const byJob = jobCharts(view.answers.curves?.answer ?? [], jobPage(view)?.metrics ?? [], view.ui.job?.id);
  const all = [...byJob, ...chartsOf(history, view, byJob.length > 0)];
  const total = all.length;
  const count = byJob.length > 0 ? clamp(Math.floor(rows / MIXED_CHART_ROWS), 1, total) : fitting(total, rows);
  const shown = { first: scrollTo(view.ui.firstChart, 0, total, count), count, total };
  const visible = sliceShown(all, shown);
  return {
    shown,
    byJob: visible.filter((each) => 'lines' in each),
    charts: visible.filter((each) => 'curves' in each),
  };
}

function fitting(total: number, rows: number): number {
  const fit = (each: number): number => Math.floor((rows - AXIS_ROWS) / each);
  return clamp(Math.max(Math.min(4, fit(MIN_CHART_ROWS)), fit(ROOMY_CHART_ROWS)), 1, total);
}

function cursorNotes(axis: TimeAxis, { marks }: History, cursorS: number): StatList {
  const here = marks.filter(({ at_s }) => columnAt(axis, at_s) === columnAt(axis, cursorS)).slice(-4);
  return [
    { as: 'accent', value: `at ${formatClock(cursorS)}` },
    ...here.map((mark) => ({
      as: MARK_STYLES[mark.kind],
      value: `${describeMark(mark)}${mark.kind === 'died' ? `: ${printable(mark.note ?? '', 40)}` : ''}`,
    })),
  ];
}
