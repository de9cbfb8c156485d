import { type ReactElement, useMemo } from 'react';
import type { History } from '../../../../engine/protocol/inspect.js';
import { hasEnded } from '../../../../engine/protocol/snapshot.js';
import { formatClock, formatDuration } from '../../../../engine/util/format.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { printable } from '../../../text/cells.js';
import { clamp } from '../../../text/numbers.js';
import { scrollTo, sliceShown } from '../../../text/scroll.js';
import { isWide } from '../../../text/size.js';
import { Awaiting } from '../../common/awaiting.js';
import { PaneFrame } from '../../common/pane-frame.js';
import type { StatList } from '../../common/text.js';
import { chartsOf } from './chart-list.js';
import { axisOf, ChartStack, historyQuery } from './chart-stack.js';
import { columnAt, describeMark, MARK_STYLES, type TimeAxis } from './time-axis.js';

/** The four charts that matter most shrink to the first height before any is left out. The others need the second. */
const [MIN_CHART_ROWS, ROOMY_CHART_ROWS] = [3, 8];
const AXIS_ROWS = 2;

export const chartsPane: Pane = {
  Component: ChartsPane,
  right: true,
  sidewaysHint: 'time',
  queries: (_, { columns }) => [historyQuery(columns)],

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
    const total = history ? chartsOf(history, view).length : 0;
    const count = fitting(total, size.rows);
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
  const { shown, charts } = useMemo(() => {
    const all = chartsOf(history, view);
    const count = fitting(all.length, box.rows);
    const shown = { first: scrollTo(firstChart, 0, all.length, count), count, total: all.length };
    return { shown, charts: sliceShown(all, shown) };
  }, [history, firstChart, box.rows, view.report]);
  const notes: StatList = [
    ...(cursorS === null ? [] : cursorNotes(axisOf(history, box.columns, ended), history, cursorS)),
    { as: 'dim', value: `whole session, ${formatDuration(history.step_s * 1000)} a point` },
  ];
  return (
    <PaneFrame box={box} title="Charts" notes={notes} shown={shown}>
      <ChartStack
        history={history}
        charts={charts}
        ended={ended}
        cursorS={cursorS}
        columns={box.columns}
        rows={box.rows}
      />
    </PaneFrame>
  );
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
