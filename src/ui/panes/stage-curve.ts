import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { levelOf } from '../../engine/protocol/load.js';
import { formatCompact, formatLatency, roundToDigits } from '../../engine/util/format.js';
import { stagesOf } from '../state/stages.js';
import type { LoadedView, Size } from '../state/view.js';
import { dim, type Line, spread } from '../widgets/line.js';
import { roundTop } from '../widgets/plot.js';
import { scatter } from '../widgets/scatter.js';
import { axesOf, loadLabel, SIGNS, signOf, timingName } from './stage-figures.js';

const SCALE_WIDTH = 8;

/** Throughput across and latency up, both from zero. A line joins the stages in the order of their load. */
export function stageCurve(view: LoadedView, { columns, rows }: Size): Line[] {
  const { unit, throughput, timing, percentile } = axesOf(view);
  const points = stagesOf(view).flatMap((stage) => {
    const [x, y] = [throughput(stage), stage[timing][percentile]];
    return x === null || y === null ? [] : [{ x, y, load: stage.load, sign: signOf(view, stage) }];
  });
  if (points.length === 0) return [[dim(`No ${CAPABILITIES[view.snapshot.target].noun} has completed.`)]];
  const right = roundTop(Math.max(...points.map(({ x }) => x)));
  const top = roundTop(Math.max(...points.map(({ y }) => y)));
  const placed = points.map(({ x, y, load, sign }) => ({
    ...{ x: x / right, y: y / top, load, sign, label: loadLabel(load) },
    level: levelOf(load)?.value ?? 0,
  }));
  // The stage under way has too few samples to bend the line.
  const settled = placed.filter(({ sign }) => sign !== SIGNS.now).sort((a, b) => a.level - b.level);
  const paths = ['concurrency', 'rate'].map((mode) => settled.filter(({ load }) => load.mode === mode));
  const area = { columns: columns - SCALE_WIDTH, rows: rows - 1 };
  const ticks = new Map([
    [0, formatLatency(top)],
    [area.rows - 1, '0'],
  ]);
  if (area.rows >= 7 && area.rows % 2 === 1) ticks.set((area.rows - 1) / 2, formatLatency(top / 2));
  // The name of the axis stands beneath its top value.
  const names = [timingName(view, timing).slice(0, SCALE_WIDTH), percentile];
  const scale = (row: number): string => {
    const [value, name = ''] = [ticks.get(row), names[row - 1]];
    return (value ? `${value}┤` : name.length < SCALE_WIDTH ? `${name}│` : name).padStart(SCALE_WIDTH);
  };
  const tick = (value: number): string => (value < 1000 ? String(roundToDigits(value, 2)) : formatCompact(value));
  const end = `${tick(right)} ${unit}`;
  const middle = area.columns >= 40 ? `┴ ${tick(right / 2)} ` : '';
  const axis = ('0 '.padEnd(middle ? Math.round((area.columns - 1) / 2) : 0, '─') + middle).padEnd(
    area.columns - end.length - 1,
    '─',
  );
  return [
    ...scatter(placed, paths, area).map((line, row) => [dim(scale(row)), ...line]),
    spread([dim('└'.padStart(SCALE_WIDTH) + axis)], [dim(end)], columns),
  ];
}
