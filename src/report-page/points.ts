import type uPlot from 'uplot';
import type { Axis, Colour } from '../engine/report/html/chart.js';
import { axisOf, scaleOf } from './axes.js';
import type { Drawing } from './frame.js';
import { outlinedText, paint } from './paint.js';

/* A uPlot series cannot turn back or scatter, so these charts are drawn directly on uPlot's axes. */

const HOVER_RADIUS = 24;
const LABEL_HEIGHT = 12;

export interface Point {
  x: number;
  y: number;
}

/** Returns a plot that has axes for these points, and nothing on them. */
export function emptyPlot(x: Axis, y: Axis, points: Point[]): Pick<Drawing, 'options' | 'data'> {
  const highest = (key: keyof Point): number => points.reduce((most, point) => Math.max(most, point[key]), 0);
  return {
    options: {
      scales: { x: scaleOf(x, highest('x')), y: scaleOf(y, highest('y')) },
      axes: [axisOf(x, 'x'), axisOf(y, 'y')],
      series: [{}, { paths: () => null, points: { show: false } }],
    },
    data: [
      [0, highest('x')],
      [highest('y'), highest('y')],
    ],
  };
}

export function placeOf(plot: uPlot, { x, y }: Point): [number, number] {
  return [plot.valToPos(x, 'x'), plot.valToPos(y, 'y')];
}

export function strokeThrough(plot: uPlot, points: Point[], colour: Colour | 'text'): void {
  const { ctx } = plot;
  ctx.strokeStyle = paint(colour);
  ctx.beginPath();
  for (const point of points) ctx.lineTo(...placeOf(plot, point));
  ctx.stroke();
}

/** Draws a dot for each point, which is hollow if the point missed the SLO. */
export function drawDots(plot: uPlot, points: (Point & { missed: boolean })[], ink: string, radius: number): void {
  const [{ ctx }, paper] = [plot, paint('card')];
  ctx.strokeStyle = ink;
  for (const point of points) {
    ctx.fillStyle = point.missed ? paper : ink;
    ctx.beginPath();
    ctx.arc(...placeOf(plot, point), radius, 0, 2 * Math.PI);
    ctx.fill();
    ctx.stroke();
  }
}

export interface Label {
  point: Point;
  text: string;
  offset: [number, number];
}

/** Writes each label at its offset from its point, unless it would cover an earlier label or one of `spared`. */
export function drawLabels(plot: uPlot, labels: Label[], spared: Point[] = []): void {
  const taken = spared.map((point) => placeOf(plot, point)).map(([x, top]) => ({ left: x - 6, right: x + 6, top }));
  const roomPx = plot.bbox.width / devicePixelRatio + 14;
  for (const { point, text, offset } of labels) {
    const [[x, y], { width }] = [placeOf(plot, point), plot.ctx.measureText(text)];
    const left = Math.min(roomPx - width, x + (offset[0] < 0 ? offset[0] - width : offset[0]));
    const box = { left, right: left + width + 4, top: Math.max(0, y + offset[1]) };
    if (
      taken.some(
        (other) => other.left < box.right && box.left < other.right && Math.abs(other.top - box.top) < LABEL_HEIGHT,
      )
    )
      continue;
    taken.push(box);
    outlinedText(plot.ctx, text, 'text', [left, box.top]);
  }
}

/** Returns the point nearest to the pointer, if it is near at all. */
export function pointedAt<Found extends Point>(plot: uPlot, points: Found[], left: number, top: number): Found | null {
  let [nearest, least]: [Found | null, number] = [null, HOVER_RADIUS];
  for (const point of points) {
    const [x, y] = placeOf(plot, point);
    const distance = Math.hypot(x - left, y - top);
    if (distance < least) [nearest, least] = [point, distance];
  }
  return nearest;
}
