import type uPlot from 'uplot';
import type { CurveChart } from '../engine/report/html/chart.js';
import { mount, type Slot } from './frame.js';
import { drawLimits } from './limits.js';
import { onCanvas, paint } from './paint.js';
import { drawDots, drawLabels, emptyPlot, pointedAt, strokeThrough } from './points.js';

export function drawCurve({ x, y, series, limits, legend }: CurveChart, slot: Slot): uPlot {
  const all = series.flatMap(({ points }) => points);
  // In a grid the winner's line is usually the lowest, so labels above it would seem to belong to the others.
  const offset: [number, number] = legend === 'shared' ? [5, 10] : [-4, -10];
  const draw = (plot: uPlot): void => {
    onCanvas(plot, (ctx) => {
      ctx.lineWidth = 2;
      // The first series matters most, so it is drawn over the others.
      for (const { colour, points } of series.toReversed()) {
        strokeThrough(plot, points, colour);
        drawDots(plot, points, paint(colour), 3.5);
      }
      drawLabels(
        plot,
        (series[0]?.points ?? []).map((point) => ({ point, text: point.label, offset })),
      );
    });
    drawLimits(plot, limits);
  };
  return mount(slot, {
    ...emptyPlot(x, y, all),
    height: 280,
    keys: series,
    sharesKeys: legend === 'shared',
    draw,
    tooltip: (plot, left, top) => pointedAt(plot, all, left, top)?.tooltip ?? null,
  });
}
