import type { History, Mark } from '../../engine/protocol/inspect.js';
import { formatClock, formatDuration } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import type { Size } from '../state/view.js';
import { clamp } from '../text/numbers.js';
import { dim, type Line, styled } from '../widgets/line.js';
import { columnAt, MARK_STYLES, markWords, type TimeAxis } from '../widgets/time-axis.js';
import { chartsOf } from './chart-list.js';
import { axisOf, chartStack, historyNeed } from './chart-stack.js';
import { awaiting, type Pane, type PaneContent, scrollTo } from './pane.js';

/** The four that matter most shrink to this before any is left out; the others come in only at the larger size. */
const [LEAST_CHART_ROWS, FAIR_CHART_ROWS] = [3, 8];

/** The history changes once a second, and the rest of the screen more often. */
const drawn = new WeakMap<History, { key: string; content: PaneContent }>();

export const chartsPane: Pane = {
  want: () => ({ fair: 4 * LEAST_CHART_ROWS + 2, all: Number.POSITIVE_INFINITY }),
  needs: (_, { columns }) => [historyNeed(columns)],

  draw(view, size) {
    const answered = view.answers.history;
    const history = answered?.answer;
    if (!history)
      return { title: 'Charts', notes: [], lines: awaiting('the history', answered?.failure, size.columns) };
    const { cursorS, firstChart } = view.ui;
    const key = JSON.stringify([size, cursorS, firstChart, view.snapshot.state]);
    const before = drawn.get(history);
    if (before?.key === key) return before.content;
    const charts = chartsOf(history, view);
    const count = fitting(charts.length, size);
    const first = clamp(firstChart, 0, charts.length - count);
    const notes = [
      ...(cursorS === null ? [] : cursorNotes(axisOf(view, history, size.columns), history, cursorS)),
      [dim(`whole session, ${formatDuration(history.step_s * 1000)} a point`)],
    ];
    const lines = chartStack(view, history, charts.slice(first, first + count), size, cursorS);
    const content = {
      title: 'Charts',
      notes,
      lines,
      shown: { first, count: Math.min(count, size.rows), total: charts.length },
    };
    drawn.set(history, { key, content });
    return content;
  },

  move(view, size, step) {
    const history = view.answers.history?.answer;
    const total = history ? chartsOf(history, view).length : 0;
    const count = fitting(total, size);
    if (count >= total) return { refusal: 'Every chart is on the screen. Press ← to read them at an earlier time.' };
    return { ui: { firstChart: scrollTo(view.ui.firstChart, step, total, count) } };
  },

  sideways(view, size, direction) {
    const history = view.answers.history?.answer;
    if (!history) return { refusal: 'There is no history yet.' };
    const axis = axisOf(view, history, size.columns);
    const column = Math.max(0, columnAt(axis, view.ui.cursorS ?? history.span_s) + direction);
    const cursorS = ((column + 0.5) / axis.columns) * axis.spanS;
    return { ui: { cursorS: cursorS < history.span_s ? cursorS : null } };
  },
};

function fitting(total: number, { rows }: Size): number {
  const fit = (each: number): number => Math.floor((rows - 2) / each);
  return clamp(Math.max(Math.min(4, fit(LEAST_CHART_ROWS)), fit(FAIR_CHART_ROWS)), 1, total);
}

function cursorNotes(axis: TimeAxis, { marks }: History, cursorS: number): Line[] {
  const here = marks.filter(({ at_s }) => columnAt(axis, at_s) === columnAt(axis, cursorS)).slice(-4);
  const words = (mark: Mark): string =>
    `${markWords(mark)}${mark.kind === 'died' ? `: ${oneLine(mark.note ?? '', 40)}` : ''}`;
  return [
    [styled('accent', `at ${formatClock(cursorS)}`)],
    ...here.map((mark) => [styled(MARK_STYLES[mark.kind], words(mark))]),
  ];
}
