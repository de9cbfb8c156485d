import type { Snapshot } from '../../engine/protocol/snapshot.js';
import type { Binding } from '../state/binding.js';
import { clamp } from '../text/numbers.js';
import { moveBindings } from './common-bindings.js';
import { RANK } from './ranks.js';

const PAGE_ROWS = 10;

export interface PickerState {
  sessions: Snapshot[];
  selected: number;
  /** It is set once the user has chosen, and `null` if they left instead. */
  choice?: Snapshot | null;
}

export const PICKER_BINDINGS: readonly Binding<PickerState, Partial<PickerState>>[] = [
  {
    group: 'Session',
    keys: ['enter'],
    help: 'attach to the selected session',
    hint: () => ({ keys: 'enter', word: 'attach', rank: RANK.help }),
    run: ({ sessions, selected }) => ({ choice: sessions[selected] }),
  },
  ...moveBindings<PickerState, Partial<PickerState>>(
    (state, stepOf) => select(state, stepOf(PAGE_ROWS)),
    () => ({ keys: '↑↓', word: 'select', rank: RANK.pane }),
  ),
  {
    group: 'View',
    keys: ['tab', 'shift-tab'],
    help: 'select',
    run: (state, key) => select(state, key === 'tab' ? 1 : -1),
  },
  {
    group: 'Session',
    keys: [...'123456789'],
    help: 'attach to the session of that number',
    hint: () => ({ keys: '1-9', word: 'attach at once', rank: RANK.useful }),
    run: ({ sessions }, key) => ({ choice: sessions[Number(key) - 1] }),
  },
  {
    group: 'Leave',
    keys: ['q', 'escape', 'ctrl-c'],
    help: 'leave',
    hint: () => ({ keys: 'q', word: 'leave', rank: RANK.leave, right: true }),
    run: () => ({ choice: null }),
  },
];

function select({ sessions, selected }: PickerState, step: number): Partial<PickerState> {
  return { selected: clamp(selected + step, 0, sessions.length - 1) };
}
