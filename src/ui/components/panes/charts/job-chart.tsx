import { Box } from 'ink';
import { memo, type ReactElement } from 'react';
import { printable } from '../../../text/cells.js';
import { metricValue } from '../../../text/metrics.js';
import type { Size } from '../../../text/size.js';
import { Row, Stack } from '../../common/boxes.js';
import type { Point } from '../../common/braille.js';
import { Drawing, SCALE_COLUMNS, Scale } from '../../common/chart.js';
import { type Line, linePlot } from '../../common/line-plot.js';
import { Stat, Styled } from '../../common/text.js';
import { axisText, timeAxis } from './time-axis.js';

/** A job whose values are this many times as large as the median job's would flatten the other lines. */
const OUTLIER_FACTOR = 100;

/** One metric, with a line for each job. A point is the time on the job's own clock, and the value. */
export interface JobChartData {
  name: string;
  lines: Line[];
}

/** The heading and the time axis take two of the rows. */
export const JobChart = memo(function JobChart({ name, lines, columns, rows }: JobChartData & Size): ReactElement {
  const { lowest, highest, outliers } = scaleOf(lines);
  const plotRows = Math.max(0, rows - 2);
  const ticks = new Map([[plotRows - 1, metricValue(lowest)]]);
  if (plotRows >= 7 && plotRows % 2 === 1) ticks.set((plotRows - 1) / 2, metricValue(lowest / 2 + highest / 2));
  ticks.set(0, metricValue(highest));
  const scaleColumns = Math.max(SCALE_COLUMNS, ...[...ticks.values()].map(({ length }) => length + 1));
  const size = { columns: Math.max(1, columns - scaleColumns), rows: plotRows };
  const longestS = Math.max(...lines.map(({ points }) => points.at(-1)?.[0] ?? 0));
  // The axis leaves room for the labels.
  const axis = timeAxis(1.05 * longestS, size.columns, true);
  // The halves keep the difference of two huge values finite.
  const place = ([atS, value]: Point): Point => [
    atS / axis.spanS,
    highest > lowest ? (value / 2 - lowest / 2) / (highest / 2 - lowest / 2) : 0.5 + Math.sign(value - lowest),
  ];
  return (
    <Stack>
      <Row>
        <Styled as="bold">{printable(name, 32).padEnd(10)}</Styled>
        {lines.map((line) => {
          const value = `${metricValue(line.points.at(-1)?.[1] ?? null)}${outliers.includes(line) ? ' (off scale)' : ''}`;
          return line.label === '' ? null : <Stat key={line.label} as={line.style} value={`${line.label} ${value}`} />;
        })}
      </Row>
      <Box flexShrink={0}>
        {plotRows > 0 && <Scale rows={plotRows} ticks={ticks} columns={scaleColumns} />}
        <Drawing
          picture={linePlot(
            lines.map((line) => ({ ...line, points: withinScale(line.points.map(place)) })),
            size,
          )}
        />
      </Box>
      <Styled as="dim">{'└'.padStart(scaleColumns) + axisText(axis)}</Styled>
    </Stack>
  );
});

/** A line ends where it leaves the scale, instead of running along its edge. */
function withinScale(points: Point[]): Point[] {
  const isWithin = (index: number): boolean => Math.abs((points[index]?.[1] ?? Infinity) - 0.5) <= 0.5;
  return points.filter((_, index) => [index - 1, index, index + 1].some(isWithin));
}

function scaleOf(lines: Line[]): { lowest: number; highest: number; outliers: Line[] } {
  const sizeOf = ({ points }: Line): number => Math.max(...points.map(([, value]) => Math.abs(value)));
  const median = lines.map(sizeOf).sort((a, b) => a - b)[(lines.length - 1) >> 1] ?? 0;
  const outliers = median > 0 ? lines.filter((line) => sizeOf(line) > OUTLIER_FACTOR * median) : [];
  const values = lines.flatMap((line) => (outliers.includes(line) ? [] : line.points.map(([, value]) => value)));
  return { lowest: Math.min(...values), highest: Math.max(...values), outliers };
}
