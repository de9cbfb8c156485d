import type { ProcessAction } from '../../../engine/protocol/processes.js';
import type { Binding, Hint } from '../../state/binding.js';
import type { TopChange, TopUi, TopView } from '../../state/top.js';
import { selectedItem } from '../../state/top-cursor.js';
import { SORT_NAMES } from '../../state/top-processes.js';
import { moveBindings, TERMINAL_KEYS } from '../common-bindings.js';
import { RANK } from '../ranks.js';
import { controlProcess } from './controls.js';
import { move, nextList, open } from './moves.js';

type TopBinding = Binding<TopView, TopChange>;

/** Every key of `top`. Dispatch, the footer, the help and the docs all come from here, in this order. */
export const TOP_BINDINGS: readonly TopBinding[] = [
  control('p', 'pause', 'freeze it with SIGSTOP', RANK.pause),
  control('r', 'resume', 'let it go on with SIGCONT', RANK.pause),
  control('i', 'interrupt', 'send SIGINT, as Ctrl-C does', RANK.occasional),
  control('x', 'kill', 'end it now with SIGKILL', RANK.kill),
  {
    group: 'List of processes',
    keys: ['s'],
    help: `sort by the next of: ${SORT_NAMES.join(', ')}`,
    hint: (view) => listHint(view, { keys: 's', word: 'sort', rank: RANK.useful }),
    run: ({ ui }) => ({
      ui: {
        order: { by: SORT_NAMES[(SORT_NAMES.indexOf(ui.order.by) + 1) % SORT_NAMES.length] ?? 'GPU', reversed: false },
      },
    }),
  },
  {
    group: 'List of processes',
    keys: ['S'],
    help: 'reverse the order',
    run: ({ ui }) => ({ ui: { order: { ...ui.order, reversed: !ui.order.reversed } } }),
  },
  {
    group: 'List of processes',
    keys: ['/'],
    help: 'show only those whose node, PID, user, session or command contains a text',
    hint: (view) => listHint(view, { keys: '/', word: 'filter', rank: RANK.useful }),
    run: () => ({ ui: { typing: true, overlay: null } }),
  },
  {
    group: 'List of processes',
    keys: ['u'],
    help: 'show only your own, or all again',
    hint: (view) => listHint(view, { keys: 'u', word: view.ui.onlyOwn ? 'all users' : 'yours', rank: RANK.rare }),
    run: ({ ui }) => ({ ui: { onlyOwn: !ui.onlyOwn } }),
  },
  ...moveBindings(move, ({ ui }) => ({ keys: '↑↓', word: ui.overlay ? 'scroll' : 'select', rank: RANK.occasional })),
  {
    group: 'View',
    keys: ['tab', 'shift-tab'],
    label: 'Tab',
    help: 'go to the next list; with Shift, the previous one',
    hint: (view) => listHint(view, { keys: 'tab', word: 'next', rank: RANK.rare }),
    run: (view, key) => nextList(view, key === 'tab' ? 1 : -1),
  },
  {
    group: 'View',
    keys: ['enter'],
    label: 'Enter',
    help: 'attach to a session, or show the details of a GPU or a process',
    hint(view) {
      const pane = selectedItem(view)?.pane;
      return (
        pane !== undefined &&
        listHint(view, { keys: 'enter', word: pane === 'sessions' ? 'attach' : 'details', rank: RANK.pane })
      );
    },
    run: open,
  },
  {
    group: 'View',
    keys: ['escape'],
    label: 'Esc',
    help: 'go back, or clear the filter',
    hint: ({ ui }) =>
      (ui.overlay !== null || isFiltered(ui)) && { keys: 'esc', word: ui.overlay ? 'back' : 'clear', rank: RANK.back },
    run: ({ ui }) => ({ ui: ui.overlay ? { overlay: null } : { filter: '', onlyOwn: false } }),
  },
  {
    group: 'View',
    keys: ['?'],
    help: 'show the keys',
    hint: ({ ui }) => ui.overlay?.kind !== 'help' && { keys: '?', word: 'help', rank: RANK.help, right: true },
    run: () => ({ ui: { overlay: { kind: 'help', top: 0 } } }),
  },
  ...TERMINAL_KEYS,
  {
    group: 'Leave',
    keys: ['q', 'ctrl-c'],
    label: 'q Ctrl-C',
    help: 'quit',
    hint: () => ({ keys: 'q', word: 'quit', rank: RANK.leave, right: true }),
    run: () => ({ exit: 'quit' }),
  },
];

/** Of pause and resume, the footer offers the one that would change the process's state. */
function control(key: string, action: ProcessAction, effect: string, rank: number): TopBinding {
  const hint = (view: TopView): Hint | false => {
    const item = selectedItem(view);
    const isPaused = item?.pane === 'processes' && item.process.detail?.state === 'T';
    const isApt = action !== (isPaused ? 'pause' : 'resume') && view.ui.overlay?.kind !== 'help';
    return isApt && !controlProcess(view, action).refusal && { keys: key, word: action, rank };
  };
  return {
    group: 'Your process at the cursor',
    keys: [key],
    help: `${action}: ${effect}`,
    hint,
    run: (view) => controlProcess(view, action),
  };
}

function listHint({ ui }: TopView, hint: Hint): Hint | false {
  return ui.overlay === null && hint;
}

function isFiltered({ filter, onlyOwn }: TopUi): boolean {
  return filter !== '' || onlyOwn;
}
