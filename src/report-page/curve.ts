import type uPlot from 'uplot';
import type { CurveChart } from '../engine/report/html/chart.js';
import { axisOf, scaleOf } from './axes.js';
import { mount, type Slot } from './frame.js';
import { onCanvas, paint } from './paint.js';

const HOVER_RADIUS = 24;

/** The curve can turn back past its knee. A uPlot series cannot, so the curve is drawn by hand on uPlot's axes. */
export function drawCurve({ x, y, series }: CurveChart, slot: Slot): uPlot {
  const all = series.flatMap(({ points }) => points);
  const [lowest, highest] = [Math.min(...all.map((point) => point.y)), Math.max(...all.map((point) => point.y))];
  const up =
    lowest > 0 && highest > 30 * lowest
      ? { ...y, log: true, range: [lowest / 1.5, highest * 1.5] as [number, number] }
      : y;
  const furthest = Math.max(...all.map((point) => point.x));
  const at = (plot: uPlot, point: { x: number; y: number }): [number, number] => [
    plot.valToPos(point.x, 'x'),
    plot.valToPos(point.y, 'y'),
  ];
  const draw = (plot: uPlot): void =>
    onCanvas(plot, (ctx) => {
      ctx.lineWidth = 2;
      for (const { colour, points } of series) {
        ctx.strokeStyle = paint(colour);
        ctx.beginPath();
        for (const point of points) ctx.lineTo(...at(plot, point));
        ctx.stroke();
        for (const point of points) {
          ctx.fillStyle = paint(point.missed ? 'card' : colour);
          ctx.beginPath();
          ctx.arc(...at(plot, point), 3.5, 0, 2 * Math.PI);
          ctx.fill();
          ctx.stroke();
        }
      }
      const named: [number, number][] = [];
      Object.assign(ctx, { fillStyle: paint('text'), textAlign: 'right' });
      for (const point of series[0]?.points ?? []) {
        const [left, top] = at(plot, point);
        if (
          named.some(
            ([otherLeft, otherTop]) => Math.abs(left - otherLeft) < HOVER_RADIUS && Math.abs(top - otherTop) < 12,
          )
        )
          continue;
        named.push([left, top]);
        ctx.fillText(point.label, left - 4, top - 10);
      }
    });
  return mount(slot, {
    options: {
      scales: { x: scaleOf(x, furthest), y: scaleOf(up, highest) },
      axes: [axisOf(x, 'x'), axisOf(up, 'y')],
      series: [{}, { paths: () => null, points: { show: false } }],
    },
    data: [
      [0, furthest],
      [lowest, highest],
    ],
    height: 280,
    keys: series,
    draw,
    tooltip: (plot, left, top) => {
      const distance = (point: { x: number; y: number }): number =>
        Math.hypot(at(plot, point)[0] - left, at(plot, point)[1] - top);
      const [nearest] = all.toSorted((a, b) => distance(a) - distance(b));
      return nearest && distance(nearest) < HOVER_RADIUS ? nearest.tooltip : null;
    },
  });
}
