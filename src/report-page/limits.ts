import type uPlot from 'uplot';
import type { Rule } from '../engine/report/html/chart.js';
import { dashedLine, onCanvas, outlinedText } from './paint.js';

const ROW = 13;

/** Draws each limit as a horizontal line with its name. One that lies above the axis is only named. */
export function drawLimits(plot: uPlot, limits: Rule[]): void {
  onCanvas(plot, (ctx, width) => {
    let lastLabelTop = Number.NEGATIVE_INFINITY;
    for (const { at, label, colour } of limits.toSorted((a, b) => b.at - a.at)) {
      const top = Math.round(plot.valToPos(at, 'y')) + 0.5;
      if (top >= 0) dashedLine(ctx, colour, [0, top], [width, top]);
      lastLabelTop = Math.max(top - 8, 0, lastLabelTop + ROW);
      outlinedText(ctx, top < 0 ? `${label} is above this chart` : label, colour, [4, lastLabelTop]);
    }
  });
}
