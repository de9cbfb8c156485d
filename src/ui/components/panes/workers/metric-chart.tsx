import type { ReactElement } from 'react';
import type { Track } from '../../../../engine/protocol/inspect.js';
import { UNKNOWN } from '../../../../engine/util/format.js';
import { printable } from '../../../text/cells.js';
import { metricValue } from '../../../text/metrics.js';
import { clamp } from '../../../text/numbers.js';
import { Chart } from '../../common/chart.js';
import { Styled } from '../../common/text.js';
import { forwardFill } from '../charts/job-tracks.js';

const SCALE_COLUMNS = 10;
const ROWS = 3;

interface MetricChartProps {
  name: string;
  latest: number | null | undefined;
  track: Track;
  columns: number;
}

/** A metric may be negative or barely change, so its scale runs from its lowest value to its highest. */
export function MetricChart({ name, latest, track, columns }: MetricChartProps): ReactElement {
  const seen = track.filter((value) => value !== null);
  const [lowest, highest] = [Math.min(...seen), Math.max(...seen)];
  // A metric holds until it is printed again.
  const values = forwardFill(track).map((value) =>
    value === null ? null : (value - lowest) / (highest - lowest || 1),
  );
  const rows = highest > lowest ? ROWS : 1;
  return (
    <>
      <Styled>
        {`${printable(name, 40)}  `}
        <Styled as="bold">{latest === undefined ? UNKNOWN : metricValue(latest)}</Styled>
      </Styled>
      {seen.length > 0 && (
        <Chart
          curves={[{ values, style: 'accent' }]}
          area={{ columns: metricColumns(columns), rows, steps: track.length, top: 1 }}
          ticks={
            new Map([
              [rows - 1, metricValue(lowest)],
              [0, metricValue(highest)],
            ])
          }
          scaleColumns={SCALE_COLUMNS}
        />
      )}
    </>
  );
}

export function metricColumns(columns: number): number {
  return clamp(columns - SCALE_COLUMNS, 1, 120);
}
