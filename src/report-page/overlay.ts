import type uPlot from 'uplot';
import type { Overlay } from '../engine/report/html/chart.js';
import { dashedLine, onCanvas, paint } from './paint.js';

const ROW = 14;

/** Returns the height of an overlay's labels: one row for the bands, and up to two for the rules. */
export function labelRoom({ rules, bands }: Overlay): number {
  return ROW * (ruleRows(rules.length) + (bands.some(({ label }) => label !== '') ? 1 : 0));
}

export function drawOverlay(plot: uPlot, overlay: Overlay, named: boolean): void {
  onCanvas(plot, (ctx, width, height) => {
    const room = named ? labelRoom(overlay) : 0;
    for (const [index, { from, to, label, shortLabel, colour }] of overlay.bands.entries()) {
      const [left, right] = [Math.max(0, plot.valToPos(from, 'x')), Math.min(width, plot.valToPos(to, 'x'))];
      if (right <= left) continue;
      // Neighbouring stages are told apart by their shade.
      ctx.fillStyle = paint(colour, label === '' ? 0.14 : index % 2 === 0 ? 0.03 : 0.11);
      const above = label === '' || !named ? 0 : room + 4;
      ctx.fillRect(left, -above, right - left, height + above);
      const fitting = [label, shortLabel].find((text) => ctx.measureText(text).width < right - left - 6);
      ctx.fillStyle = paint('text');
      if (named && fitting) ctx.fillText(fitting, left + 4, ROW / 2 - room - 2);
    }
    const rowEnds: number[] = Array(named ? ruleRows(overlay.rules.length) : 0).fill(Number.NEGATIVE_INFINITY);
    for (const { at, label, colour } of overlay.rules) {
      const left = Math.round(plot.valToPos(at, 'x')) + 0.5;
      if (left < 0 || left > width + 1) continue;
      const length = ctx.measureText(label).width;
      const start = Math.min(left - length / 2, width + 14 - length);
      const row = rowEnds.findIndex((end) => end + 6 < start);
      dashedLine(ctx, colour, [left, 0], [left, height]);
      if (row < 0) continue;
      rowEnds[row] = start + length;
      ctx.fillStyle = paint(colour);
      ctx.fillText(label, start, -ROW * (row + 0.5));
    }
  });
}

function ruleRows(count: number): number {
  return Math.min(2, Math.ceil(count / 2));
}
