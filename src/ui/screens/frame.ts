import { type Box, GAP_COLUMNS, type Stack } from '../layout/arrange.js';
import { PANES } from '../panes/all.js';
import { type PaneContent, scrolled } from '../panes/pane.js';
import { isLoaded, type LoadedView, PANE_NAMES, type View } from '../state/view.js';
import { dim, fit, type Line, paint, type Theme } from '../widgets/line.js';
import { rule } from '../widgets/rule.js';
import { keyRow } from './footer.js';
import { helpOf } from './help.js';
import { detailOf, layoutOf } from './layout.js';

export { layoutOf };

/** A full-width part of the screen, as the rows to print. */
export interface Block {
  name: string;
  rows: string[];
}

/** The whole screen from the top down: one row less than the terminal has, and never wider. */
export function composeFrame(view: View, theme: Theme): Block[] {
  const layout = layoutOf(view);
  const { top, notices, bodyRows, stacks } = layout;
  const block = (name: string, lines: Line[], count = lines.length): Block => ({
    name,
    rows: Array.from({ length: count }, (_, row) => paint(lines[row] ?? [], view.size.columns, theme)),
  });
  const body = (): Line[] => {
    const { helpRow } = view.ui;
    if (helpRow !== null) return bordered(scrolled(helpOf(view), helpRow, bodyRows - 1), view.size.columns, true);
    return isLoaded(view) ? joined(view, stacks) : [[dim('Waiting for the engine…')]];
  };
  const footer = view.size.rows > 1 ? [...notices, keyRow(view, layout)] : [];
  return [block('header', top), block('body', body(), bodyRows), block('footer', footer)].filter(
    ({ rows }) => rows.length > 0,
  );
}

function joined(view: LoadedView, [left, right]: Stack[]): Line[] {
  if (left === undefined) return [];
  const lines = stackLines(view, left);
  if (right === undefined) return lines;
  const gap = ' '.repeat(GAP_COLUMNS);
  return stackLines(view, right).map((line, row) => [...fit(lines[row] ?? [], left.columns), gap, ...line]);
}

function stackLines(view: LoadedView, { columns, boxes }: Stack): Line[] {
  return boxes.flatMap((box) => {
    const lines = boxLines(view, box, columns);
    return Array.from({ length: box.rows }, (_, row) => lines[row] ?? []);
  });
}

function boxLines(view: LoadedView, { name, rows }: Box, columns: number): Line[] {
  const { focus, detailRow } = view.ui;
  if (name === 'detail')
    return bordered(scrolled(detailOf(view, columns), detailRow ?? 0, rows - 1), columns, detailRow !== null);
  const content = PANES[name].draw(view, { columns, rows: rows - 1 });
  const number = view.options.pane === null ? `${PANE_NAMES.indexOf(name) + 1} ` : '';
  return bordered({ ...content, title: number + content.title }, columns, focus === name && detailRow === null);
}

function bordered({ title, notes, lines, shown }: PaneContent, columns: number, focused: boolean): Line[] {
  return [rule(title, notes, columns, focused, shown), ...lines];
}
