import { Box } from 'ink';
import type { ReactElement } from 'react';
import { formatCompact, roundToDigits } from '../../../engine/util/format.js';
import type { Size } from '../../text/size.js';
import { Stack } from './boxes.js';
import { Drawing, SCALE_COLUMNS, Scale, ticksOf } from './chart.js';
import { roundTop } from './plot.js';
import { type Marker, scatter } from './scatter.js';
import { Styled } from './text.js';

interface ScatterChartProps {
  markers: Marker[];
  paths: Marker[][];
  size: Size;
  xUnit: string;
  /** The name of the vertical axis, a word a row. */
  yName: string[];
  formatY(value: number): string;
}

/** Markers and the lines between them, on two axes that start at zero. */
export function ScatterChart({ markers, paths, size, xUnit, yName, formatY }: ScatterChartProps): ReactElement {
  const right = roundTop(Math.max(...markers.map(({ x }) => x)));
  const top = roundTop(Math.max(...markers.map(({ y }) => y)));
  const scaled = (points: Marker[]): Marker[] =>
    points.map((each) => ({ ...each, x: each.x / right, y: each.y / top }));
  const area = { columns: size.columns - SCALE_COLUMNS, rows: size.rows - 1 };
  return (
    <Stack width={size.columns}>
      <Box>
        <Scale rows={area.rows} ticks={ticksOf(area.rows, top, formatY)} name={yName} />
        <Drawing picture={scatter(scaled(markers), paths.map(scaled), area)} />
      </Box>
      <Styled as="dim">{'└'.padStart(SCALE_COLUMNS) + axisText(right, xUnit, area.columns)}</Styled>
    </Stack>
  );
}

function axisText(right: number, unit: string, columns: number): string {
  const tick = (value: number): string => (value < 1000 ? String(roundToDigits(value, 2)) : formatCompact(value));
  const end = ` ${tick(right)} ${unit}`;
  const start = columns >= 40 ? `${'0 '.padEnd(Math.round((columns - 1) / 2), '─')}┴ ${tick(right / 2)} ` : '0 ';
  return start.padEnd(columns - end.length, '─') + end;
}
