export interface Size {
  columns: number;
  rows: number;
}

/** A tmux side pane, which gets a view of its own. */
export function isNarrow({ columns }: Pick<Size, 'columns'>): boolean {
  return columns < 60;
}

/** There is room for the charts beside the other panes. */
export function isWide({ columns, rows }: Size): boolean {
  return columns >= 132 && rows >= 22;
}
