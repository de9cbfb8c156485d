import type { ReactElement } from 'react';
import { clamp } from '../../text/numbers.js';
import type { Style } from '../../text/style.js';
import { Styled } from './text.js';

/** The two tallest blocks are left out, so that a series never touches the one above it. */
const LEVELS = '▁▂▃▄▅▆';

interface SparklineProps {
  values: readonly (number | null)[];
  width: number;
  /** The value of the tallest block. By default, it is a little above the highest value shown. */
  top?: number;
  as: Style;
}

/** The last `width` values, newest at the right, on a scale from zero. Unknown ones are gaps. */
export function Sparkline({ values, width, top, as }: SparklineProps): ReactElement {
  const shown = values.slice(Math.max(0, values.length - width));
  const scale = (top ?? 1.25 * Math.max(...shown.map((value) => value ?? 0))) || 1;
  const blocks = shown.map((value) => (value === null ? ' ' : levelGlyph(value / scale)));
  return <Styled as={as}>{blocks.join('').padStart(width)}</Styled>;
}

/** Returns the block for a share from 0 to 1. */
export function levelGlyph(share: number): string {
  return LEVELS.charAt(Math.round(clamp(share, 0, 1) * (LEVELS.length - 1)));
}
