import { Box } from 'ink';
import type { ReactElement } from 'react';
import { levelOf } from '../../../../engine/protocol/load.js';
import { formatCompact, formatLatency, roundToDigits } from '../../../../engine/util/format.js';
import { stagesOf } from '../../../state/stages.js';
import { timingName } from '../../../state/timings.js';
import { type LoadedView, sampleNoun } from '../../../state/view.js';
import type { Size } from '../../../text/size.js';
import { Stack } from '../../common/boxes.js';
import { Drawing, SCALE_COLUMNS, Scale, ticksOf } from '../../common/chart.js';
import { roundTop } from '../../common/plot.js';
import { scatter } from '../../common/scatter.js';
import { Styled } from '../../common/text.js';
import { axesOf, loadLabel, SIGNS, signOf } from './stage-figures.js';

/** Throughput across and latency up, both from zero. A line joins the stages in the order of their load. */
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
  const right = roundTop(Math.max(...points.map(({ x }) => x)));
  const top = roundTop(Math.max(...points.map(({ y }) => y)));
  const markers = points.map(({ x, y, load, sign }) => ({
    x: x / right,
    y: y / top,
    load,
    sign,
    label: loadLabel(load),
    level: levelOf(load)?.value ?? 0,
  }));
  // The stage under way has too few samples to bend the line.
  const settled = markers.filter(({ sign }) => sign !== SIGNS.now).sort((a, b) => a.level - b.level);
  const paths = ['concurrency', 'rate'].map((mode) => settled.filter(({ load }) => load.mode === mode));
  const area = { columns: size.columns - SCALE_COLUMNS, rows: size.rows - 1 };
  const name = [timingName(view.snapshot, timing).slice(0, SCALE_COLUMNS), percentile];
  return (
    <Stack width={size.columns}>
      <Box>
        <Scale rows={area.rows} ticks={ticksOf(area.rows, top, formatLatency)} name={name} />
        <Drawing picture={scatter(markers, paths, area)} />
      </Box>
      <Styled as="dim">{'└'.padStart(SCALE_COLUMNS) + axisText(right, unit, area.columns)}</Styled>
    </Stack>
  );
}

function axisText(right: number, unit: string, columns: number): string {
  const tick = (value: number): string => (value < 1000 ? String(roundToDigits(value, 2)) : formatCompact(value));
  const end = ` ${tick(right)} ${unit}`;
  const start = columns >= 40 ? `${'0 '.padEnd(Math.round((columns - 1) / 2), '─')}┴ ${tick(right / 2)} ` : '0 ';
  return start.padEnd(columns - end.length, '─') + end;
}
