import type { ReactElement } from 'react';
import type { Pane, PaneProps } from '../../state/pane.js';
import type { LoadedView } from '../../state/view.js';
import { printable } from '../../text/cells.js';
import { scrollTo, sliceShown } from '../../text/scroll.js';
import type { Style } from '../../text/style.js';
import { wrapText } from '../../text/wrap.js';
import { PaneFrame } from '../common/pane-frame.js';
import { Styled } from '../common/text.js';

interface Entry {
  style: Style;
  label: string;
  text: string;
}

export const warningsPane: Pane = {
  Component: WarningsPane,
  right: true,

  height(view, columns) {
    const rows = wrapped(entriesOf(view), columns).length;
    if (view.ui.focus === 'warnings') return { min: 1, preferred: rows, max: rows };
    return { min: Math.min(rows, 1), preferred: 1, max: Math.min(rows, Math.floor(view.size.rows / 6)) };
  },

  move(view, { columns, rows }, step) {
    const total = wrapped(entriesOf(view), columns).length;
    if (total <= rows) return { refusal: 'There is nothing more to read.' };
    return { ui: { warningRow: scrollTo(view.ui.warningRow, step, total, rows) } };
  },
};

function WarningsPane({ view, box }: PaneProps): ReactElement {
  const entries = entriesOf(view);
  const whole = wrapped(entries, box.columns);
  // When room is short, the start of every warning is more useful than the whole of the first.
  const rows =
    whole.length <= box.rows || box.focused
      ? whole
      : entries.map((entry) => ({ ...entry, text: ` ${printable(entry.text)}` }));
  const first = box.focused ? scrollTo(view.ui.warningRow, 0, rows.length, box.rows) : 0;
  const shown = { first, count: box.rows, total: rows.length };
  return (
    <PaneFrame box={box} title="Warnings" shown={shown}>
      {rows.length === 0 && <Styled as="dim">No warnings and no errors.</Styled>}
      {sliceShown(rows, shown).map(({ style, label, text }, row) => (
        <Styled key={row}>
          <Styled as={style}>{label}</Styled>
          {text}
        </Styled>
      ))}
    </PaneFrame>
  );
}

/** Returns why the session failed, the last error of a sample, and then the warnings from the newest on. */
function entriesOf({ snapshot, report }: LoadedView): Entry[] {
  const { failure, last_error: error } = snapshot;
  const entries = (report ?? snapshot).warnings.map(
    ({ message }): Entry => ({ style: 'warning', label: 'warning', text: message }),
  );
  if (error) entries.push({ style: 'bad', label: 'last error', text: `${error.kind}: ${error.message}` });
  if (failure) entries.push({ style: 'bad', label: snapshot.state, text: failure });
  return entries.reverse();
}

/** Returns an entry for each row of the screen. The rows after an entry's first are indented. */
function wrapped(entries: Entry[], columns: number): Entry[] {
  return entries.flatMap(({ style, label, text }) =>
    wrapText(`${label} ${text}`, columns - 2).map((row, index) =>
      index === 0
        ? { style, label: row.slice(0, label.length), text: row.slice(label.length) }
        : { style, label: '  ', text: row },
    ),
  );
}
