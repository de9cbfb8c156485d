import { Box, Text } from 'ink';
import type { ReactElement } from 'react';
import type { Phrase } from '../../text/style.js';
import { type Curve, type Picture, type PlotArea, plot } from './plot.js';
import { Phrases } from './text.js';

export const SCALE_COLUMNS = 8;
const LINE_BREAK: Phrase = { text: '\n', style: null };

interface ChartProps {
  curves: Curve[];
  area: PlotArea;
  /** The values written beside the scale, by row. */
  ticks: ReadonlyMap<number, string>;
  scaleColumns?: number;
}

/** Curves over time, beside their scale. */
export function Chart({ curves, area, ticks, scaleColumns }: ChartProps): ReactElement {
  return (
    <Box flexShrink={0}>
      <Scale rows={area.rows} ticks={ticks} columns={scaleColumns} />
      <Drawing picture={plot(curves, area)} />
    </Box>
  );
}

/** Returns the ticks of a scale from zero to `top`. A tall one with a middle row has a third. */
export function ticksOf(rows: number, top: number, format: (value: number) => string): Map<number, string> {
  const ticks = new Map([[rows - 1, '0']]);
  if (rows >= 7 && rows % 2 === 1) ticks.set((rows - 1) / 2, format(top / 2));
  return ticks.set(0, format(top));
}

interface ScaleProps extends Pick<ChartProps, 'ticks'> {
  rows: number;
  /** The name of the axis, a word a row beneath the top value. */
  name?: string[];
  columns?: number;
}

export function Scale({ rows, ticks, name = [], columns = SCALE_COLUMNS }: ScaleProps): ReactElement {
  const lines = Array.from({ length: rows }, (_, row) => {
    const [tick, word = ''] = [ticks.get(row), name[row - 1]];
    return (tick ? `${tick}┤` : word.length < columns ? `${word}│` : word).padStart(columns);
  });
  return (
    <Box flexShrink={0}>
      <Text dimColor>{lines.join('\n')}</Text>
    </Box>
  );
}

/** Shows a grid of characters, such as the dots of a plot. */
export function Drawing({ picture }: { picture: Picture }): ReactElement {
  return (
    <Box flexShrink={0}>
      <Phrases of={picture.flatMap((row, index) => (index > 0 ? [LINE_BREAK, ...row] : row))} />
    </Box>
  );
}
