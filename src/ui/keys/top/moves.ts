import { topLayoutOf } from '../../layout/top-layout.js';
import type { TopChange, TopView } from '../../state/top.js';
import { itemsOf, selectedItem, type TopItem } from '../../state/top-cursor.js';
import { clamp } from '../../text/numbers.js';
import { scrollTo } from '../../text/scroll.js';

/** Scrolls the help or the details, or else moves the cursor through all the lists. */
export function move(view: TopView, stepOf: (rows: number) => number): TopChange {
  const { overlay, selection } = view.ui;
  const { bodyRows, panes } = topLayoutOf(view);
  if (overlay !== null)
    return {
      ui: { overlay: { ...overlay, top: scrollTo(overlay.top, stepOf(bodyRows - 1), view.scrollRows, bodyRows - 1) } },
    };
  const items = itemsOf(view);
  const selected = selectedItem(view);
  const step = stepOf(panes.get('processes') ?? 1);
  // If the selected item has gone, the one after it has moved up into its place.
  const index = selected ? items.indexOf(selected) + step : (selection?.index ?? 0) + (step > 0 ? step - 1 : step);
  return select(view, items[clamp(index, 0, items.length - 1)]);
}

export function nextList(view: TopView, direction: 1 | -1): TopChange {
  const firsts = itemsOf(view).filter(({ pane }, index, items) => pane !== items[index - 1]?.pane);
  const current = firsts.findIndex(({ pane }) => pane === selectedItem(view)?.pane);
  return { ui: { ...select(view, firsts.at((current + direction) % firsts.length)).ui, overlay: null } };
}

/** Ends the typing of a filter, with the cursor on the first process that passes it. */
export function applyFilter(view: TopView): TopChange {
  return {
    ui: {
      ...select(
        view,
        itemsOf(view).find(({ pane }) => pane === 'processes'),
      ).ui,
      typing: false,
    },
  };
}

export function open(view: TopView): TopChange {
  if (view.ui.overlay?.kind === 'help') return { ui: { overlay: null } };
  const item = selectedItem(view);
  if (item?.pane === 'sessions') return { exit: { attach: item.session.snapshot.folder } };
  const change = select(view, item);
  return change.refusal ? change : { ui: { ...change.ui, overlay: { kind: 'details', top: 0 } } };
}

export function select(view: TopView, item: TopItem | undefined): TopChange {
  if (item === undefined) return { refusal: 'There is nothing to select.' };
  return { ui: { selection: { key: item.key, index: itemsOf(view).indexOf(item) } } };
}
