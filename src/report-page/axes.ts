import type uPlot from 'uplot';
import { type Axis, format } from '../engine/report/html/chart.js';
import { FONT, paint } from './paint.js';

const DECIMAL = [-3, -2, -1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9].flatMap((power) =>
  [1, 2, 5].map((lead) => Number(`${lead}e${power}`)),
);
const STEPS: Partial<Record<Axis['unit'], number[]>> = {
  clock: [
    0.01,
    0.1,
    0.2,
    0.5,
    1,
    2,
    5,
    10,
    15,
    30,
    60,
    120,
    300,
    600,
    900,
    1800,
    ...[1, 2, 6, 12, 24, 48, 168, 720].map((hours) => hours * 3600),
  ],
  whole: DECIMAL.filter((step) => step >= 1),
  percent: [0.1, 0.2, 0.5, 1, 2, 5, 10, 25, 50, 100],
  mib: DECIMAL.map((step) => step * 1024),
};

export function scaleOf({ log, range }: Axis, highest: number): uPlot.Scale {
  return { time: false, distr: log ? 3 : 1, range: range ?? [0, highest > 0 ? highest * 1.1 : 1] };
}

export function axisOf({ unit, log, label }: Axis, side: 'x' | 'y'): uPlot.Axis {
  return {
    stroke: paint('dim'),
    font: FONT,
    size: side === 'x' ? 24 : 60,
    space: side === 'x' ? 64 : 20,
    gap: 6,
    grid: { show: side === 'y', stroke: paint('grid'), width: 1 },
    ticks: { show: side === 'x', stroke: paint('grid'), width: 1, size: 4 },
    // A tick gets no label if rounding makes it the same as its neighbour's.
    values: (_, ticks) =>
      ticks.map((tick) => format(tick, unit)).map((name, index, names) => (name === names[index - 1] ? '' : name)),
    ...(label && { label, labelFont: FONT, labelSize: 18 }),
    ...(log ? { splits: logTicks, filter: (_, ticks) => ticks } : { incrs: STEPS[unit] ?? DECIMAL }),
  };
}

function logTicks(plot: uPlot, axis: number, min: number, max: number): number[] {
  const room = axis === 0 ? plot.width / 65 : plot.height / 30;
  const within = (every: number): number[] =>
    DECIMAL.filter((tick, index) => index % every === 0 && tick >= min && tick <= max);
  return [1, 3].map(within).find(({ length }) => length <= room) ?? within(6);
}
