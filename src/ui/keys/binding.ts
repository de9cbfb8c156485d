import type { Layout } from '../screens/layout.js';
import type { StateChange } from '../state/store.js';
import type { View } from '../state/view.js';

export interface Hint {
  keys: string;
  word: string;
  /** A narrow footer keeps the lowest ranks. Rank 0 stands on the right, and `q` makes room for those below 1. */
  rank: number;
}

export interface Binding {
  group:
    | 'Selected worker'
    | 'Whole session'
    | 'Load'
    | 'Selected request or job'
    | 'Log'
    | 'View'
    | 'Terminal'
    | 'Leave';
  /** As the key decoder names them. None for a key that the terminal's own code handles. */
  keys: string[];
  /** The keys as the help shows them, where that differs. */
  label?: string;
  help: string;
  /** Its place in the footer, while it has one. */
  hint?(view: View, layout: Layout): Hint | false;
  run?(view: View, key: string, layout: Layout): StateChange;
}

export function labelOf({ label, keys }: Binding): string {
  return label ?? keys.join(' ');
}
