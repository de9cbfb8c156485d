import { type Binding, labelOf } from '../keys/binding.js';
import { BINDINGS } from '../keys/bindings.js';
import type { PaneContent } from '../panes/pane.js';
import type { View } from '../state/view.js';
import { nameArrows } from '../text/ascii.js';
import { clamp } from '../text/numbers.js';
import { fit, type Line, styled } from '../widgets/line.js';
import { wrapText } from '../widgets/text.js';

const COLUMN_WIDTH = 39;

/** Every key by group, in as many columns as fit. */
export function helpOf({ size: { columns }, ascii }: View): PaneContent {
  const across = clamp(Math.floor((columns + 2) / (COLUMN_WIDTH + 2)), 1, columns >= 180 ? 3 : 2);
  const width = Math.min(66, Math.floor((columns + 2) / across) - 2);
  const groups = [...new Set(BINDINGS.map(({ group }) => group))].map((name) => groupLines(name, width, ascii));
  const total = groups.flat().length;
  const stacks: Line[][] = Array.from({ length: across }, () => []);
  let before = 0;
  for (const lines of groups) {
    stacks[Math.floor(((before + lines.length / 2) / total) * across)]?.push(...lines);
    before += lines.length;
  }
  const lines = Array.from({ length: Math.max(...stacks.map(({ length }) => length)) - 1 }, (_, row) =>
    stacks.flatMap((stack, index) => (index < across - 1 ? fit(stack[row] ?? [], width + 2) : (stack[row] ?? []))),
  );
  return { title: 'Keys', notes: [], lines };
}

function groupLines(name: Binding['group'], width: number, ascii: boolean): Line[] {
  const label = (binding: Binding): string => nameArrows(labelOf(binding), ascii);
  const bindings = BINDINGS.filter(({ group }) => group === name);
  const indent = Math.max(...bindings.map((binding) => label(binding).length)) + 2;
  const entries = bindings.flatMap((binding) =>
    wrapText(binding.help, width - indent).map((text, row) => [
      styled('accent', (row === 0 ? label(binding) : '').padEnd(indent)),
      text,
    ]),
  );
  return [[styled('bold', name)], ...entries, []];
}
