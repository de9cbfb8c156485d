import type uPlot from 'uplot';
import type { LanesChart } from '../engine/report/html/chart.js';
import { axisOf, scaleOf } from './axes.js';
import { mount, type Slot } from './frame.js';
import { onCanvas, paint } from './paint.js';

/** A lane is one unit of the y axis, from the top down. */
export function drawLanes({ x, keys, lanes }: LanesChart, slot: Slot): uPlot {
  const laneHeight = Math.max(
    14,
    Math.min(640 / lanes.length, 18 + 12 * Math.max(...lanes.map(({ rows }) => rows)), 96),
  );
  const bars = lanes.flatMap(({ rows, bars }, lane) =>
    bars.map(([from, to, row, key, label, tooltip]) => ({
      from,
      to,
      key,
      label,
      tooltip,
      top: lane + 0.1 + (0.8 * row) / rows,
      depth: 0.8 / rows,
    })),
  );
  const boxOf = (plot: uPlot, { from, to, top, depth }: (typeof bars)[number]): [number, number, number, number] => {
    const [left, upper] = [plot.valToPos(from, 'x'), plot.valToPos(top, 'y')];
    return [
      left,
      upper,
      Math.max(1.5, plot.valToPos(to, 'x') - left - 1),
      Math.max(1, plot.valToPos(top + depth, 'y') - upper - 1),
    ];
  };
  const draw = (plot: uPlot): void =>
    onCanvas(plot, (ctx, width, height) => {
      const [fills, ink] = [keys.map(({ colour }) => paint(colour)), paint('card')];
      ctx.beginPath();
      ctx.rect(0, 0, width, height);
      ctx.clip();
      for (const bar of bars) {
        const [left, top, length, depth] = boxOf(plot, bar);
        ctx.fillStyle = fills[bar.key] ?? ink;
        ctx.fillRect(left, top, length, depth);
        ctx.fillStyle = ink;
        if (depth > 11 && ctx.measureText(bar.label).width + 8 < length)
          ctx.fillText(bar.label, left + 4, top + depth / 2 + 0.5);
      }
    });
  const names: uPlot.Axis = {
    ...axisOf({ unit: 'whole' }, 'y'),
    grid: { show: false },
    splits: lanes.map((_, lane) => lane + 0.5),
    values: lanes.map(({ name }) => name),
    space: 1,
  };
  return mount(slot, {
    options: {
      scales: { x: scaleOf(x, 0), y: { range: [0, lanes.length], dir: -1 } },
      axes: [axisOf(x, 'x'), names],
      series: [{}, { paths: () => null, points: { show: false } }],
    },
    data: [x.range ?? [], [0, lanes.length]],
    height: 24 + laneHeight * lanes.length,
    keys: keys.filter((_, index) => bars.some(({ key }) => key === index)),
    draw,
    tooltip: (plot, left, top) =>
      bars.findLast((bar) => {
        const [barLeft, barTop, length, depth] = boxOf(plot, bar);
        return left >= barLeft - 1 && left <= barLeft + length + 1 && top >= barTop && top <= barTop + depth;
      })?.tooltip ?? null,
  });
}
