/** A key's entry in the footer. */
export interface Hint {
  keys: string;
  word: string;
  /** A narrow footer keeps the lowest ranks. */
  rank: number;
  right?: boolean;
}

/** The footer while a text is being typed. */
export const TYPING_HINTS: Hint[] = [
  { keys: 'enter', word: 'done', rank: 0 },
  { keys: 'esc', word: 'back', rank: 0 },
];

export interface KeyHelp {
  group: string;
  /** The keys as `useKeys` names them. */
  keys: string[];
  /** The keys as the help shows them, where that differs. */
  label?: string;
  help: string;
}

/** One row of a table of keys, which drives dispatch, the footer, the help and the docs. */
export interface Binding<State, Change> extends KeyHelp {
  /** Returns its entry in the footer, while it has one. */
  hint?(state: State): Hint | false;
  /** A key that `useKeys` handles itself has none. */
  run?(state: State, key: string): Change;
}

export function labelOf({ label, keys }: KeyHelp): string {
  return label ?? keys.join(' ');
}

export function hintsOf<State>(bindings: readonly Binding<State, unknown>[], state: State): Hint[] {
  return bindings.flatMap((binding) => binding.hint?.(state) || []);
}
