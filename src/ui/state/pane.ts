import type { ReactNode } from 'react';
import type { Size } from '../text/size.js';
import type { QueryRequest } from './queries.js';
import type { Change, LoadedView } from './view.js';

/** The room that the layout gives a pane, without its border. */
export interface PaneBox extends Size {
  focused: boolean;
  /** The key that gives it the focus. */
  number?: number;
}

export interface PaneProps {
  view: LoadedView;
  box: PaneBox;
}

export interface Scroll {
  top: number;
  /** Is told the height of the content, which bounds the keys that scroll it. */
  onMeasure?(rows: number): void;
}

/** How many rows a pane asks for, without its border. */
export interface Height {
  /** A pane that needs no rows is left out. */
  min: number;
  /** Every pane grows to this height before any grows further. */
  preferred: number;
  max: number;
  /** It gets a place only from the rows that are left once the others have their preferred heights. */
  optional?: boolean;
  /** Returns how many of the offered rows it would fill, if that can be fewer. */
  fills?(rows: number): number;
}

/** A pane of the dashboard: its component, and pure functions for its size, its data and its keys. */
export interface Pane {
  Component(props: PaneProps): ReactNode;
  height(view: LoadedView, columns: number): Height;
  /** In a wide terminal it stands in the right half. */
  right?: boolean;
  /** Returns what it must ask the engine besides the snapshot. The answers arrive in `view.answers`. */
  queries?(view: LoadedView, size: Size): QueryRequest[];
  /** Goes down by `step` rows. An infinite step goes to the end. */
  move?(view: LoadedView, size: Size, step: number): Change;
  sideways?(view: LoadedView, size: Size, direction: number): Change;
  /** The footer's word for ← and →. */
  sidewaysHint?: string;
  detail?: Detail;
}

export interface DetailProps extends PaneProps {
  scroll: Scroll;
}

/** What Enter shows of a pane's selection. */
export interface Detail {
  Component(props: DetailProps): ReactNode;
  queries(view: LoadedView, columns: number): QueryRequest[];
}
