import type uPlot from 'uplot';
import { type FrontierChart, format, type Key } from '../engine/report/html/chart.js';
import { mount, type Slot } from './frame.js';
import { onCanvas, paint } from './paint.js';
import { drawDots, drawLabels, emptyPlot, type Label, placeOf, pointedAt, strokeThrough } from './points.js';

/** With more points than this, only those on a frontier are labelled. */
const FEW_POINTS = 40;

export function drawFrontier({ x, y, series, frontiers, winningStage }: FrontierChart, slot: Slot): uPlot {
  const all = series.flatMap(({ points, ...owner }) =>
    points.map(([x, y, stage, load, missed]) => ({ x, y, stage, load, missed, ...owner })),
  );
  const byStage = new Map(all.map((point) => [point.stage, point]));
  const pointsOf = (stages: number[]): typeof all => stages.flatMap((stage) => byStage.get(stage) ?? []);
  const winner = byStage.get(winningStage ?? -1);
  const [overall, within] = [pointsOf(frontiers.overall), pointsOf(frontiers.withinSlo)];
  const labelled = [
    ...new Set([...(winner ? [winner] : []), ...within, ...overall, ...(all.length <= FEW_POINTS ? all : [])]),
  ];
  const labels = labelled.map(
    (point): Label =>
      point === winner
        ? { point, text: `#${point.config}, the winner`, offset: [11, -14] }
        : { point, text: `#${point.config}`, offset: [7, -10] },
  );
  const draw = (plot: uPlot): void =>
    onCanvas(plot, (ctx) => {
      ctx.lineWidth = 1.5;
      strokeThrough(plot, overall, 'dim');
      strokeThrough(plot, within, 'good');
      drawDots(
        plot,
        all.filter(({ colour }) => colour === null),
        paint('dim', 0.6),
        2.5,
      );
      ctx.lineWidth = 2;
      for (const point of all.toReversed()) if (point.colour !== null) drawDots(plot, [point], paint(point.colour), 4);
      if (winner) {
        ctx.strokeStyle = paint('text');
        ctx.beginPath();
        ctx.arc(...placeOf(plot, winner), 9, 0, 2 * Math.PI);
        ctx.stroke();
      }
      drawLabels(plot, labels, winner ? [winner] : []);
    });
  const keys: (Key | false)[] = [
    ...series.map(({ label, colour }) => colour !== null && { label, colour }),
    series.some(({ colour }) => colour === null) && { label: 'other configurations', colour: 'dim' },
    overall.length > 1 && { label: 'frontier', colour: 'dim', isLine: true },
    within.length > 1 && { label: 'frontier within the SLO', colour: 'good', isLine: true },
  ];
  return mount(slot, {
    ...emptyPlot(x, y, all),
    height: 380,
    keys: keys.filter((key) => key !== false),
    sharesKeys: true,
    draw,
    tooltip: (plot, left, top) => {
      const point = pointedAt(plot, all, left, top);
      if (point === null) return null;
      const figures = `${format(point.x)} ${x.label}\n${format(point.y)} ${y.label}`;
      return `${point.label}\nStage ${point.stage}, ${point.load}\n${figures}${point.missed ? '\nMissed the SLO' : ''}`;
    },
  });
}
