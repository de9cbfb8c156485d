import type { ReactElement } from 'react';
import { levelOf } from '../../../../engine/protocol/load.js';
import { formatLatency } from '../../../../engine/util/format.js';
import { stagesOf } from '../../../state/stages.js';
import { timingName } from '../../../state/timings.js';
import { type LoadedView, sampleNoun } from '../../../state/view.js';
import type { Size } from '../../../text/size.js';
import { Stack } from '../../common/boxes.js';
import { SCALE_COLUMNS } from '../../common/chart.js';
import { ScatterChart } from '../../common/scatter-chart.js';
import { Styled } from '../../common/text.js';
import { axesOf, loadLabel, SIGNS, signOf } from './stage-figures.js';

/** Plots latency against throughput, both from zero. A line joins the stages in the order of their load. */
export function StageCurve({ view, size }: { view: LoadedView; size: Size }): ReactElement {
  const { unit, throughput, timing, percentile } = axesOf(view);
  const points = stagesOf(view).flatMap((stage) => {
    const [x, y] = [throughput(stage), stage[timing]?.[percentile] ?? null];
    return x === null || y === null ? [] : [{ x, y, load: stage.load, sign: signOf(view, stage) }];
  });
  if (points.length === 0)
    return (
      <Stack width={size.columns} height={size.rows}>
        <Styled as="dim">No {sampleNoun(view)} has completed.</Styled>
      </Stack>
    );
  const markers = points.map((point) => ({
    ...point,
    label: loadLabel(point.load),
    level: levelOf(point.load)?.value ?? 0,
  }));
  // The stage under way has too few samples to bend the line.
  const settled = markers.filter(({ sign }) => sign !== SIGNS.now).sort((a, b) => a.level - b.level);
  const paths = ['concurrency', 'rate'].map((mode) => settled.filter(({ load }) => load.mode === mode));
  const name = [timingName(view.snapshot, timing).slice(0, SCALE_COLUMNS), percentile];
  return <ScatterChart markers={markers} paths={paths} size={size} xUnit={unit} yName={name} formatY={formatLatency} />;
}
