import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import type { History, Track } from '../../../../engine/protocol/inspect.js';
import { UNKNOWN } from '../../../../engine/util/format.js';
import type { QueryRequest } from '../../../state/queries.js';
import type { Size } from '../../../text/size.js';
import { Stack } from '../../common/boxes.js';
import { Chart, Drawing, SCALE_COLUMNS, ticksOf } from '../../common/chart.js';
import { type Glyph, type PlotArea, roundTop } from '../../common/plot.js';
import { Stat, Styled } from '../../common/text.js';
import type { ChartData } from './chart-list.js';
import { axisText, columnAt, markPicture, marksByColumn, type TimeAxis, timeAxis } from './time-axis.js';

/** How far back the value beside a title may lie, since the last step is seldom complete. */
const RECENT_S = 3;

interface ChartStackProps extends Size {
  history: Pick<History, 'span_s' | 'step_s' | 'marks'>;
  charts: ChartData[];
  ended: boolean;
  /** The moment whose values stand beside the titles; `null` for now. */
  cursorS: number | null;
}

type Reader = (values: Track) => number | null;

/** Charts one above the other on one time axis, with the marks beneath it. */
export const ChartStack = memo(function ChartStack(props: ChartStackProps): ReactElement {
  const { history, charts, ended, cursorS, columns, rows } = props;
  const axis = axisOf(history, columns, ended);
  const marks = marksByColumn(axis, history.marks);
  const guides = new Map<number, Glyph>();
  // Too many lines would hide the curves.
  for (const column of marks.size * 4 < axis.columns ? marks.keys() : [])
    guides.set(column, { glyph: '┊', style: 'dim' });
  if (cursorS !== null) guides.set(columnAt(axis, cursorS), { glyph: '│', style: 'bold' });
  const area = { columns: axis.columns, steps: axis.spanS / history.step_s, guides };
  const read = cursorS === null && ended ? null : readerOf(history.step_s, cursorS);
  const markRows = rows >= 18 ? 2 : 1;
  return (
    <Stack>
      {charts.map((chart, index) => {
        const height = Math.floor((rows - 1 - markRows + index) / charts.length);
        const gap = height >= 7 && index > 0 ? 1 : 0;
        return (
          <Stack key={chart.title} marginTop={gap}>
            <Heading chart={chart} read={read} />
            <ScaledChart chart={chart} area={{ ...area, rows: Math.max(0, height - 1 - gap) }} />
          </Stack>
        );
      })}
      <Styled as="dim">{'└'.padStart(SCALE_COLUMNS) + axisText(axis)}</Styled>
      <Box marginLeft={SCALE_COLUMNS}>
        <Drawing picture={markPicture(axis, marks, markRows)} />
      </Box>
    </Stack>
  );
});

/** A cell is two dots wide. */
export function historyQuery(columns: number): QueryRequest {
  return { query: { about: 'history', points: 2 * plotColumns(columns) }, everyMs: 1000 };
}

export function axisOf({ span_s }: Pick<History, 'span_s'>, columns: number, ended: boolean): TimeAxis {
  return timeAxis(span_s, plotColumns(columns), !ended);
}

function plotColumns(columns: number): number {
  return Math.max(1, columns - SCALE_COLUMNS);
}

/** Reads a track at the cursor, or now. */
function readerOf(stepS: number, cursorS: number | null): Reader {
  if (cursorS !== null) return (values) => values[Math.floor(cursorS / stepS)] ?? null;
  return (values) => values.slice(-Math.max(2, RECENT_S / stepS)).findLast((value) => value !== null) ?? null;
}

function Heading({
  chart: { title, curves, format, unit },
  read,
}: {
  chart: ChartData;
  read: Reader | null;
}): ReactElement {
  const legend = curves.map(({ name, values, style }, index) => {
    const value = read?.(values) ?? null;
    const figure = read === null ? '' : value === null ? UNKNOWN : format(value);
    return (
      <Styled key={index}>
        {'  '}
        {curves.length > 1 && <Styled as={style}>{index === 0 ? '■ ' : '⠒⠒ '}</Styled>}
        <Stat value={figure} unit={figure && name ? ` ${name}` : name} />
      </Styled>
    );
  });
  return (
    <Styled>
      <Styled as="bold">{title.padEnd(10)}</Styled>
      {read === null && unit ? <Styled as="dim">{`  ${unit}`}</Styled> : legend}
    </Styled>
  );
}

function ScaledChart({ chart, area }: { chart: ChartData; area: Omit<PlotArea, 'top'> }): ReactElement {
  const highest = Math.max(0, ...chart.curves.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const top = chart.top ?? roundTop(highest);
  const isEmpty = chart.top === null && highest === 0;
  return (
    <Chart
      curves={chart.curves}
      area={{ ...area, top }}
      ticks={ticksOf(area.rows, top, isEmpty ? () => '' : chart.tick)}
    />
  );
}
