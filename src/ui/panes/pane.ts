import { oneLine } from '../../engine/util/text.js';
import type { QueryRequest } from '../state/query-cache.js';
import type { StateChange } from '../state/store.js';
import type { LoadedView, Size } from '../state/view.js';
import type { Shown } from '../text/cut.js';
import { clamp } from '../text/numbers.js';
import { dim, type Line } from '../widgets/line.js';
import { paragraph } from '../widgets/text.js';

export interface PaneContent {
  title: string;
  /** For the border, the most important first. */
  notes: Line[];
  lines: Line[];
  /** The visible part of a list, so that the border can say that it is cut. */
  shown?: Shown;
}

/** Rows without the border. */
export interface Want {
  /** The fewest rows that the pane needs. A pane that needs none is left out. */
  fair: number;
  /** The pane cannot use more than `fair` rows until it gets this many. */
  next?: number;
  /** The rows needed to show everything. */
  all: number;
  /** Returns how many of the offered rows the pane would fill. */
  used?(rows: number): number;
}

/** A pane is pure functions of the view. Its size does not count the border. */
export interface Pane {
  want(view: LoadedView, columns: number): Want;
  draw(view: LoadedView, size: Size): PaneContent;
  /** Returns the queries that the pane needs from the engine. */
  needs?(view: LoadedView, size: Size): QueryRequest[];
  /** Goes down by `step` rows. An infinite step goes to the end. */
  move(view: LoadedView, size: Size, step: number): StateChange;
  sideways?(view: LoadedView, size: Size, direction: number): StateChange;
  detail?: Detail;
}

/** What Enter shows of a pane's selection. */
export interface Detail {
  /** All of its lines. The frame scrolls them. */
  draw(view: LoadedView, columns: number): PaneContent;
  needs(view: LoadedView, columns: number): QueryRequest[];
}

/** Content from row `from` on, as much as fits. */
export function scrolled({ title, notes, lines }: PaneContent, from: number, rows: number): PaneContent {
  const first = clamp(from, 0, lines.length - rows);
  return {
    title,
    notes,
    shown: { first, count: rows, total: lines.length },
    lines: lines.slice(first, first + rows),
  };
}

/** The first row after scrolling by `step`. */
export function scrollTo(from: number, step: number, total: number, rows: number): number {
  return clamp(Math.min(from, total - rows) + step, 0, total - rows);
}

/** The first of `rows` rows that have the selected one in their middle. */
export function firstAround(selected: number, total: number, rows: number): number {
  return clamp(selected - Math.floor(rows / 2), 0, total - rows);
}

/** Stands in for an answer that has not come, or has failed. */
export function awaiting(subject: string, failure: string | null | undefined, columns: number): Line[] {
  if (!failure) return [[dim(`Reading ${subject}…`)]];
  return paragraph('warning', `Cannot read ${subject}: ${oneLine(failure)}`, columns);
}
