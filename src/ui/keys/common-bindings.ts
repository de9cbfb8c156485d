import type { Binding, KeyHelp } from '../state/binding.js';

/** Goes down by a number of rows that may depend on how many are shown. An infinite step goes to the end. */
export type Move<State, Change> = (state: State, stepOf: (rows: number) => number) => Change;

/** Returns the keys that move a cursor or scroll, which are the same on every screen. */
export function moveBindings<State, Change>(
  move: Move<State, Change>,
  hint: Binding<State, Change>['hint'],
): Binding<State, Change>[] {
  return [
    {
      group: 'View',
      keys: ['up', 'down', 'k', 'j'],
      label: '↑ ↓ k j',
      help: 'select or scroll',
      hint,
      run: (state, key) => move(state, () => (key === 'up' || key === 'k' ? -1 : 1)),
    },
    {
      group: 'View',
      keys: ['page-up', 'page-down'],
      label: 'PgUp PgDn',
      help: 'move by a page',
      run: (state, key) => move(state, (rows) => Math.max(1, rows - 1) * (key === 'page-up' ? -1 : 1)),
    },
    {
      group: 'View',
      keys: ['home', 'end', 'g', 'G'],
      label: 'g G',
      help: 'go to the top or the end, as Home and End do',
      run: (state, key) => move(state, () => (key === 'home' || key === 'g' ? -Infinity : Infinity)),
    },
  ];
}

/** `useKeys` handles these itself, so that they also work in a prompt. */
export const TERMINAL_KEYS: KeyHelp[] = [
  { group: 'Terminal', keys: ['ctrl-l'], label: 'Ctrl-L', help: 'redraw the screen' },
  { group: 'Terminal', keys: ['ctrl-z'], label: 'Ctrl-Z', help: 'suspend the screen; sessions keep running' },
];
