import { clamp } from '../text/numbers.js';
import { dim, type Line, type Style, styled } from './line.js';

export interface BarOptions {
  /** From 0 to 1, as is `peak`. An unknown value draws no track, so that it cannot pass for zero. */
  value: number | null;
  peak?: number | null;
  width: number;
  style: Style;
}

export function bar({ value, peak = null, width, style }: BarOptions): Line {
  if (width < 1) return [];
  if (value === null) return [' '.repeat(width)];
  const halves = Math.round(clamp(value, 0, 1) * width * 2);
  const fill = '█'.repeat(Math.floor(halves / 2)) + '▌'.repeat(halves % 2);
  const track = '░'.repeat(width - fill.length);
  if (peak === null || peak <= 0 || track === '') return [styled(style, fill), dim(track)];
  const mark = clamp(Math.ceil(peak * width) - 1 - fill.length, 0, track.length - 1);
  return [styled(style, fill), dim(track.slice(0, mark)), '╎', dim(track.slice(mark + 1))];
}
