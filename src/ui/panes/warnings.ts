import { pluralize } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import type { LoadedView } from '../state/view.js';
import { dim, type Line, type Style, styled } from '../widgets/line.js';
import { wrapText } from '../widgets/text.js';
import { type Pane, scrolled, scrollTo } from './pane.js';

interface Trouble {
  style: Style;
  label: string;
  text: string;
}

export const warningsPane: Pane = {
  want(view, columns) {
    const all = wrapped(troublesOf(view), columns).length;
    return { fair: Math.min(all, 2), all };
  },

  draw(view, { columns, rows }) {
    const troubles = troublesOf(view);
    if (troubles.length === 0) return { title: 'Warnings', notes: [], lines: [[dim('No warnings and no errors.')]] };
    const lines = wrapped(troubles, columns);
    if (lines.length <= rows || view.ui.focus === 'warnings')
      return scrolled({ title: 'Warnings', notes: [], lines }, view.ui.warningRow, rows);
    // When room is short, the start of every warning is more useful than the whole of the first.
    const starts = troubles.map(({ style, label, text }) => [styled(style, `${label} `), oneLine(text)]);
    return { title: 'Warnings', notes: [], lines: starts, shown: { first: 0, count: rows, total: troubles.length } };
  },

  move(view, { columns, rows }, step) {
    const total = wrapped(troublesOf(view), columns).length;
    if (total <= rows) return { refusal: 'There is nothing more to read.' };
    return { ui: { warningRow: scrollTo(view.ui.warningRow, step, total, rows) } };
  },
};

export function warningCount(view: LoadedView): Line[] {
  const { length } = (view.report ?? view.snapshot).warnings;
  return length === 0 ? [] : [[styled('warning', pluralize(length, 'warning'))]];
}

/** Why the session failed, the last error of a sample, then the warnings from the newest on. */
function troublesOf({ snapshot, report }: LoadedView): Trouble[] {
  const { failure, last_error: error } = snapshot;
  const troubles = (report ?? snapshot).warnings.map(
    ({ message }): Trouble => ({ style: 'warning', label: 'warning', text: message }),
  );
  if (error) troubles.push({ style: 'bad', label: 'last error', text: `${error.kind}: ${error.message}` });
  if (failure) troubles.push({ style: 'bad', label: snapshot.state, text: failure });
  return troubles.reverse();
}

function wrapped(troubles: Trouble[], columns: number): Line[] {
  return troubles.flatMap(({ style, label, text }) =>
    wrapText(`${label} ${text}`, columns - 2).map((row, index) =>
      index === 0 ? [styled(style, row.slice(0, label.length)), row.slice(label.length)] : ['  ', row],
    ),
  );
}
