/** The order in which a narrow footer keeps its keys. `pane` is for the focused pane's own keys. */
export const RANK = {
  help: 0,
  back: 1,
  kill: 2,
  leave: 3,
  pause: 4,
  pane: 5,
  useful: 6,
  occasional: 7,
  rare: 8,
} as const;
