import { toAscii } from '../text/ascii.js';
import { cellsOf, sliceCells } from '../text/cells.js';

const STYLE_CODES = {
  dim: [2, 22],
  bold: [1, 22],
  accent: [36, 39],
  good: [32, 39],
  warning: [33, 39],
  bad: [31, 39],
  inverse: [7, 27],
} as const;
/** Cyan and yellow are hard to read on white. */
const ON_LIGHT: Partial<Record<Style, string>> = { accent: '34', warning: '38;5;130' };
const SGR_PARAMETERS = /^\d[\d;:]{0,79}$/;

/** How a terminal is drawn on. Without colour, `inverse` alone is still painted, so that a selection shows. */
export interface Theme {
  colour: boolean;
  /** Nothing but ASCII is sent, in the same cells. */
  ascii: boolean;
  theme: 'dark' | 'light';
}

export type Style = keyof typeof STYLE_CODES;
/** `sgr` holds the colours of a log's own text, as parameters such as `1;38;5;208`. Anything else in it is ignored. */
export type TextSpan = string | { text: string; style: Style } | { text: string; sgr: string };
/** One row of the screen. Styles stay apart from the text until `paint`, so no text can bring its own. */
export type Line = TextSpan[];

export function styled(style: Style | null, text: string): TextSpan {
  return style === null ? text : { text, style };
}

export function dim(text: string): TextSpan {
  return { text, style: 'dim' };
}

export function widthOf(line: Line): number {
  return line.reduce((sum, span) => sum + cellsOf(textOf(span)), 0);
}

/** Makes a line printable and at most `width` cells wide, marking a cut with an ellipsis. */
export function clip(line: Line, width: number): Line {
  // Two cells more than fit are enough to tell that a line is too long, even of wide characters.
  const printable = take(line, width + 2);
  if (widthOf(printable) <= width) return printable;
  return width < 1 ? [] : [...take(printable, width - 1), dim('…')];
}

/** Clips or pads a line to exactly `width` cells. */
export function fit(line: Line, width: number): Line {
  const clipped = clip(line, width);
  return [...clipped, ' '.repeat(Math.max(0, width - widthOf(clipped)))];
}

/** Sets two lines against the two edges. The left one gives way. */
export function spread(left: Line, right: Line, width: number): Line {
  return [...fit(left, width - widthOf(right) - 1), ' ', ...right];
}

/** Joins parts with two spaces, leaving out the last ones if they do not all fit. */
export function joinFitting(parts: Line[], width: number): Line {
  let line: Line = parts[0] ?? [];
  for (const part of parts.slice(1)) {
    const longer = [...line, '  ', ...part];
    if (widthOf(longer) > width) break;
    line = longer;
  }
  return line;
}

/** The bytes for the terminal. Every row passes through here, so none is too wide or holds a control character. */
export function paint(line: Line, width: number, theme: Theme): string {
  return paintSpans(line, width, theme).join('');
}

/** The same, in pieces that can each be sent alone. */
export function paintSpans(line: Line, width: number, theme: Theme): string[] {
  return clip(line, width).map((span) => {
    const text = theme.ascii ? toAscii(textOf(span)) : textOf(span);
    const codes = text === '' ? null : codesOf(span, theme);
    return codes === null ? text : `\x1b[${codes[0]}m${text}\x1b[${codes[1]}m`;
  });
}

function codesOf(span: TextSpan, { colour, theme }: Theme): [on: string | number, off: number] | null {
  if (typeof span === 'string') return null;
  if ('sgr' in span) return colour && SGR_PARAMETERS.test(span.sgr) ? [span.sgr, 0] : null;
  if (!colour && span.style !== 'inverse') return null;
  const [on, off] = STYLE_CODES[span.style];
  return [(theme === 'light' && ON_LIGHT[span.style]) || on, off];
}

function take(line: Line, width: number): Line {
  const taken: Line = [];
  let room = width;
  for (const span of line) {
    const text = sliceCells(textOf(span), 0, room);
    taken.push(typeof span === 'string' ? text : { ...span, text });
    room -= cellsOf(text);
  }
  return taken;
}

function textOf(span: TextSpan): string {
  return typeof span === 'string' ? span : span.text;
}
