import type { Height } from '../state/pane.js';

/**
 * Shares `rows` among panes that stand one above the other, and returns the rows of each that gets a place. Each also
 * takes a row for its border. When rows are short, the earlier panes come first, and the focused one grows twice as
 * fast as the others.
 */
export function allocateRows<Name>(rows: number, panes: Map<Name, Height>, focus?: Name): Map<Name, number> {
  const given = new Map<Name, number>();
  let free = rows;
  const resize = (name: Name, height: number): void => {
    free -= height - (given.get(name) ?? -1);
    given.set(name, height);
  };
  const place = (optional: boolean): void => {
    for (const [name, pane] of panes)
      if (pane.min > 0 && pane.min < free && (pane.optional ?? false) === optional) resize(name, pane.min);
  };
  const growInTurn = (limitOf: (pane: Height) => number): void => {
    for (let before = -1; before !== free; ) {
      before = free;
      for (const [name, pane] of panes) {
        const height = given.get(name) ?? Infinity;
        const added = Math.min(name === focus ? 2 : 1, free, limitOf(pane) - height);
        if (added > 0) resize(name, height + added);
      }
    }
  };

  place(false);
  growInTurn(({ preferred }) => preferred);
  place(true);
  growInTurn(({ max }) => max);
  // Rows that a pane would leave empty go to the others.
  for (const [name, height] of given) resize(name, panes.get(name)?.fills?.(height) ?? height);
  growInTurn(({ max, fills }) => (fills ? 0 : max));
  return given;
}
