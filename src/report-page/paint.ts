import type { Colour } from '../engine/report/html/chart.js';

export const FONT = '11px system-ui, sans-serif';

/** Returns a colour of the current theme. */
export function paint(colour: Colour | 'grid' | 'card' | 'text', opacity = 1): string {
  const read = (name: string): string =>
    getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
  if (typeof colour === 'number') return `hsl(${240 - 215 * colour} 70% ${read('ramp')} / ${opacity})`;
  return (
    read(colour) +
    Math.round(opacity * 255)
      .toString(16)
      .padStart(2, '0')
  );
}

/** Runs `draw` with the canvas in CSS pixels, counted from the corner of the plotting area. */
export function onCanvas(
  { ctx, bbox }: { ctx: CanvasRenderingContext2D; bbox: { left: number; top: number; width: number; height: number } },
  draw: (ctx: CanvasRenderingContext2D, width: number, height: number) => void,
): void {
  ctx.save();
  ctx.translate(bbox.left, bbox.top);
  ctx.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(ctx, { font: FONT, textAlign: 'left', textBaseline: 'middle', lineWidth: 1 });
  draw(ctx, bbox.width / devicePixelRatio, bbox.height / devicePixelRatio);
  ctx.restore();
}

export function dashedLine(
  ctx: CanvasRenderingContext2D,
  colour: Colour,
  from: [number, number],
  to: [number, number],
): void {
  ctx.strokeStyle = paint(colour);
  ctx.setLineDash([4, 3]);
  ctx.beginPath();
  ctx.moveTo(...from);
  ctx.lineTo(...to);
  ctx.stroke();
}

/** The outline keeps the text readable where it crosses a line. */
export function outlinedText(
  ctx: CanvasRenderingContext2D,
  text: string,
  colour: Colour | 'text',
  at: [number, number],
): void {
  ctx.save();
  ctx.setLineDash([]);
  Object.assign(ctx, { strokeStyle: paint('card', 0.85), fillStyle: paint(colour), lineWidth: 3, lineJoin: 'round' });
  ctx.strokeText(text, ...at);
  ctx.fillText(text, ...at);
  ctx.restore();
}
