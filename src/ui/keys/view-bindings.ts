import { isSide } from '../layout/shape.js';
import { PANES } from '../panes/all.js';
import { sizeOf } from '../screens/layout.js';
import { PANE_NAMES, type PaneName, type View } from '../state/view.js';
import type { Binding, Hint } from './binding.js';
import { back, focusPane, follow, isFollowing, move, openDetail, sideways, zoom } from './moves.js';

const SIDEWAYS: Partial<Record<PaneName, string>> = { queue: 'list', charts: 'time' };

/** The keys that move about. They are part of `BINDINGS`. */
export const VIEW_BINDINGS: readonly Binding[] = [
  {
    group: 'View',
    keys: ['up', 'down', 'k', 'j'],
    label: '↑ ↓ k j',
    help: 'select or scroll',
    hint({ ui }) {
      if (ui.helpRow !== null || ui.detailRow !== null || !PANES[ui.focus].detail)
        return { keys: '↑↓', word: 'scroll', rank: 5 };
      return { keys: '↑↓', word: 'select', rank: ui.focus === 'workers' ? 8 : 3 };
    },
    run: (view, key, layout) => move(view, layout, () => (key === 'up' || key === 'k' ? -1 : 1)),
  },
  {
    group: 'View',
    keys: ['page-up', 'page-down'],
    label: 'PgUp PgDn',
    help: 'move by a page',
    run: (view, key, layout) => move(view, layout, (rows) => Math.max(1, rows - 1) * (key === 'page-up' ? -1 : 1)),
  },
  {
    group: 'View',
    keys: ['home', 'end', 'g', 'G'],
    label: 'g G',
    help: 'go to the top or the end, as Home and End do',
    run: (view, key, layout) =>
      move(view, layout, () => Number.POSITIVE_INFINITY * (key === 'home' || key === 'g' ? -1 : 1)),
  },
  {
    group: 'View',
    keys: ['left', 'right'],
    label: '← →',
    help: "change the list, the charts' time, the log's column or whose details show",
    hint({ ui }) {
      const word = ui.detailRow === null ? SIDEWAYS[ui.focus] : 'next';
      return ui.helpRow === null && word !== undefined && { keys: '←→', word, rank: 2 };
    },
    run: (view, key, layout) => sideways(view, layout, key === 'left' ? -1 : 1),
  },
  {
    group: 'View',
    keys: ['enter'],
    label: 'Enter',
    help: 'show the details of the selection',
    hint: ({ ui }) =>
      ui.helpRow === null &&
      ui.detailRow === null &&
      PANES[ui.focus].detail !== undefined && { keys: 'enter', word: 'details', rank: ui.focus === 'workers' ? 5 : 4 },
    run: (view, _, layout) => openDetail(view, layout),
  },
  {
    group: 'View',
    keys: ['f'],
    help: 'follow: bring the log, the list and the charts back to now',
    hint: (view) =>
      !isFollowing(view) &&
      view.ui.helpRow === null &&
      view.ui.detailRow === null && { keys: 'f', word: 'follow', rank: view.ui.focus === 'queue' ? 6 : 2 },
    run: follow,
  },
  {
    group: 'View',
    keys: ['tab', 'shift-tab'],
    label: 'Tab',
    help: 'focus the next pane; with Shift, the previous one',
    hint: (view) => roaming(view, { keys: 'tab', word: 'next', rank: isSide(view.size) ? 1.5 : 7 }),
    run: (view, key) => focusPane(view, PANE_NAMES.indexOf(view.ui.focus) + (key === 'tab' ? 1 : -1)),
  },
  {
    group: 'View',
    keys: PANE_NAMES.map((_, index) => String(index + 1)),
    label: `1–${PANE_NAMES.length}`,
    help: `focus a pane: ${PANE_NAMES.join(', ')}`,
    hint: (view, layout) =>
      sizeOf(layout, 'charts') === null &&
      view.ui.detailRow === null &&
      roaming(view, { keys: String(PANE_NAMES.indexOf('charts') + 1), word: 'charts', rank: 5 }),
    run: (view, key) => focusPane(view, Number(key) - 1),
  },
  {
    group: 'View',
    keys: ['z'],
    help: 'zoom the focused pane',
    hint: (view, { stacks }) =>
      !view.ui.zoomed &&
      stacks.flatMap(({ boxes }) => boxes).length > 1 &&
      roaming(view, { keys: 'z', word: 'zoom', rank: 7 }),
    run: zoom,
  },
  {
    group: 'View',
    keys: ['escape'],
    label: 'Esc',
    help: 'go back',
    hint({ ui, options }, layout) {
      const covered = options.pane === null && (ui.zoomed || sizeOf(layout, 'workers') === null);
      return (covered || ui.helpRow !== null || ui.detailRow !== null) && { keys: 'esc', word: 'back', rank: 0.5 };
    },
    run: (view, _, layout) => back(view, layout),
  },
  {
    group: 'View',
    keys: ['?'],
    help: 'show the keys',
    hint: ({ ui }) => ui.helpRow === null && { keys: '?', word: 'help', rank: 0 },
    run: () => ({ ui: { helpRow: 0 } }),
  },
];

/** For the keys that lead to other panes. */
function roaming({ ui, options }: View, hint: Hint): Hint | false {
  return ui.helpRow === null && ui.detailRow === null && options.pane === null && hint;
}
