import type { Size } from '../text/size.js';
import type { PaneName } from './view.js';

/** The gap between two stacks of panes. */
export const GAP_COLUMNS = 2;

/** The room of a pane, or of the details of the focused pane's selection. Its border takes one more row. */
export interface Place extends Size {
  name: PaneName | 'detail';
}

/** How the screen is divided, which also bounds scrolling and decides what the engine is asked. */
export interface Layout {
  headerRows: number;
  bodyRows: number;
  statusRows: number;
  /** One stack of panes from the top down, or two side by side. */
  stacks: Place[][];
}

export function placeOf({ stacks }: Layout, name: Place['name']): Place | undefined {
  return stacks.flat().find((place) => place.name === name);
}
