import { paneOf } from '../components/panes/all.js';
import { layoutOf } from '../layout/layout.js';
import type { Binding, Hint } from '../state/binding.js';
import { placeOf } from '../state/layout.js';
import { type Change, PANE_NAMES, type View } from '../state/view.js';
import { isNarrow } from '../text/size.js';
import { moveBindings } from './common-bindings.js';
import { back, focusPane, follow, isFollowing, move, openDetail, sideways, zoom } from './moves.js';
import { RANK } from './ranks.js';

/** The keys that move about. They are part of `BINDINGS`. */
export const VIEW_BINDINGS: readonly Binding<View, Change>[] = [
  ...moveBindings(move, (view) => {
    const { ui } = view;
    if (!showsPanes(ui) || !paneOf(view, ui.focus).detail) return { keys: '↑↓', word: 'scroll', rank: RANK.useful };
    return { keys: '↑↓', word: 'select', rank: ui.focus === 'workers' || ui.job !== null ? RANK.rare : RANK.pane };
  }),
  {
    group: 'View',
    keys: ['left', 'right'],
    label: '← →',
    help: "change the list or the jobs' sort, the charts' time, the log's column or whose details show",
    hint(view) {
      const { ui } = view;
      const word = ui.detailRow === null ? paneOf(view, ui.focus).sidewaysHint : 'next';
      return ui.helpRow === null && word !== undefined && { keys: '←→', word, rank: RANK.pane };
    },
    run: (view, key) => sideways(view, key === 'left' ? -1 : 1),
  },
  {
    group: 'View',
    keys: ['enter'],
    label: 'Enter',
    help: 'show the details of the selection',
    hint: (view) =>
      showsPanes(view.ui) &&
      paneOf(view, view.ui.focus).detail !== undefined && { keys: 'enter', word: 'details', rank: RANK.useful },
    run: openDetail,
  },
  {
    group: 'View',
    keys: ['f'],
    help: 'follow: bring the log, the list and the charts back to now',
    hint: (view) =>
      !isFollowing(view) &&
      showsPanes(view.ui) && {
        keys: 'f',
        word: 'follow',
        rank: view.ui.focus === 'queue' ? RANK.occasional : RANK.pause,
      },
    run: follow,
  },
  {
    group: 'View',
    keys: ['tab', 'shift-tab'],
    label: 'Tab',
    help: 'focus the next pane; with Shift, the previous one',
    hint: (view) =>
      paneSwitchHint(view, { keys: 'tab', word: 'next', rank: isNarrow(view.size) ? RANK.pane : RANK.rare }),
    run: (view, key) => focusPane(view, PANE_NAMES.indexOf(view.ui.focus) + (key === 'tab' ? 1 : -1)),
  },
  {
    group: 'View',
    keys: PANE_NAMES.map((_, index) => String(index + 1)),
    label: `1–${PANE_NAMES.length}`,
    help: `focus a pane: ${PANE_NAMES.join(', ').replace('queue', 'queue or jobs')}`,
    hint: (view) =>
      !placeOf(layoutOf(view), 'charts') &&
      paneSwitchHint(view, { keys: String(PANE_NAMES.indexOf('charts') + 1), word: 'charts', rank: RANK.occasional }),
    run: (view, key) => focusPane(view, Number(key) - 1),
  },
  {
    group: 'View',
    keys: ['z'],
    help: 'zoom the focused pane',
    hint: (view) =>
      !view.ui.zoomed &&
      layoutOf(view).stacks.flat().length > 1 &&
      paneSwitchHint(view, { keys: 'z', word: 'zoom', rank: RANK.rare }),
    run: zoom,
  },
  {
    group: 'View',
    keys: ['escape'],
    label: 'Esc',
    help: 'go back',
    hint(view) {
      const covered = view.options.pane === null && (view.ui.zoomed || !placeOf(layoutOf(view), 'workers'));
      return (covered || !showsPanes(view.ui)) && { keys: 'esc', word: 'back', rank: RANK.back };
    },
    run: back,
  },
  {
    group: 'View',
    keys: ['?'],
    help: 'show the keys',
    hint: ({ ui }) => ui.helpRow === null && { keys: '?', word: 'help', rank: RANK.help, right: true },
    run: () => ({ ui: { helpRow: 0 } }),
  },
];

/** Offers a key that leads to other panes. */
function paneSwitchHint({ ui, options }: View, hint: Hint): Hint | false {
  return showsPanes(ui) && options.pane === null && hint;
}

/** Whether neither the help nor any details are open. */
function showsPanes({ helpRow, detailRow }: View['ui']): boolean {
  return helpRow === null && detailRow === null;
}
