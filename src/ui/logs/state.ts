import { comparePlaces, type Place } from '../../engine/logs/page.js';
import { type Excerpt, LOG_END } from '../../engine/logs/reader.js';
import { clamp } from '../text/numbers.js';

/** A request for the nearest match. The feed answers it in `LogData.search`. */
export interface Seek {
  text: string;
  from: Place;
  direction: 1 | -1;
}

/** The log pane's state, which key presses change. */
export interface LogState {
  merged: boolean;
  /** Where the view was put, which holds only for the log named by `scope`. `null` while following. */
  position: {
    scope: string;
    /** The first row. With a `seek`, it holds until a match is found, and `null` follows meanwhile. */
    top: Place | null;
    seek: Seek | null;
  } | null;
  column: number;
  /** What is highlighted; '' if nothing. */
  search: string;
  filter: string;
  /** While it is open, every key belongs to `typeIntoLog`. */
  prompt: { kind: 'search' | 'filter'; text: string } | null;
}

export const INITIAL_LOG: LogState = { merged: false, position: null, column: 0, search: '', filter: '', prompt: null };

export type SearchResult =
  { state: 'searching'; share: number } | { state: 'found'; place: Place; wrapped: boolean } | { state: 'none' };

/** The rows around the view: enough for some pages either way, however large the logs are. */
export interface LogData extends Excerpt {
  /** A worker's id, or 'all workers'; '' before the first snapshot. */
  scope: string;
  /** The ids that the rows' `worker` counts in. */
  workers: string[];
  ofJobs: boolean;
  ended: boolean;
  loaded: boolean;
  /** Why there can be no rows, as a sentence. */
  problem: string | null;
  /** The share of the logs that has been read, while rows are slow to find. */
  reading: number | null;
  search: { seek: Seek; result: SearchResult } | null;
}

export const NO_LOG: LogData = {
  scope: '',
  workers: [],
  ofJobs: false,
  ended: false,
  loaded: false,
  problem: null,
  reading: null,
  search: null,
  rows: [],
  atStart: false,
  atEnd: false,
};

export function positionIn({ position }: LogState, { scope }: LogData): LogState['position'] {
  return position?.scope === scope ? position : null;
}

/** The state of the latest search. */
export function searchResult(state: LogState, data: LogData): SearchResult | null {
  const seek = positionIn(state, data)?.seek;
  if (!seek) return null;
  return data.search?.seek === seek ? data.search.result : { state: 'searching', share: 0 };
}

export function matchOf(state: LogState, data: LogData): Place | null {
  const result = searchResult(state, data);
  return result?.state === 'found' ? result.place : null;
}

/** The place that the view is tied to. */
export function anchorOf(state: LogState, data: LogData): Place {
  return matchOf(state, data) ?? positionIn(state, data)?.top ?? LOG_END;
}

/** Which of the data's rows is the first on the screen. A match stands in the middle. */
export function firstShown(state: LogState, data: LogData, rows: number): number {
  const anchor = anchorOf(state, data);
  const index = data.rows.findLastIndex((row) => comparePlaces(row, anchor) < 0) + 1;
  return clamp(index - (matchOf(state, data) ? Math.floor((rows - 1) / 2) : 0), 0, data.rows.length - rows);
}
