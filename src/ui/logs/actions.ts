import { LOG_END, LOG_START } from '../../engine/logs/reader.js';
import { plainOf } from '../../engine/logs/text.js';
import { cellsOf } from '../text/cells.js';
import { clamp } from '../text/numbers.js';
import type { Size } from '../text/size.js';
import { editText } from '../text/typing.js';
import { gutterWidth } from './rows.js';
import { anchorOf, firstShown, type LogData, type LogState, matchOf, searchResult } from './state.js';

const PAN_COLUMNS = 20;

/** What the pane shows now. The size is the pane's, without its border. */
export interface LogView {
  state: LogState;
  data: LogData;
  size: Size;
}

export type LogChange = { state: LogState } | { refusal: string };

/** Up if `step` is negative. Scrolling to the end follows again. */
export function scrollLog(view: LogView, step: number): LogChange {
  const { state, data, size } = view;
  const refusal = whyNoRows(view);
  if (refusal) return { refusal };
  const [first, lastFirst] = [firstShown(state, data, size.rows), Math.max(0, data.rows.length - size.rows)];
  if (step < 0 && first === 0 && data.atStart) return { refusal: 'This is the start of the log.' };
  if (step > 0 && first + step >= lastFirst && (data.atEnd || anchorOf(state, data) === LOG_END)) return logEnd(view);
  const top = data.rows[clamp(first + step, 0, lastFirst)] ?? null;
  return { state: { ...state, position: { scope: data.scope, top, seek: null } } };
}

export function logTop(view: LogView): LogChange {
  const refusal = whyNoRows(view);
  if (refusal) return { refusal };
  return { state: { ...view.state, position: { scope: view.data.scope, top: LOG_START, seek: null } } };
}

/** Goes to the end and follows. */
export function logEnd({ state }: LogView): LogChange {
  return { state: { ...state, position: null } };
}

export function panLog(view: LogView, direction: number): LogChange {
  const { state, data, size } = view;
  const refusal = whyNoRows(view);
  if (refusal) return { refusal };
  const first = firstShown(state, data, size.rows);
  // Measuring every line would take too long, and the one with the most characters is close enough.
  const texts = data.rows.slice(first, first + size.rows).map(({ raw }) => plainOf(raw).trimEnd());
  const hidden = cellsOf(texts.reduce((a, b) => (b.length > a.length ? b : a))) - size.columns + gutterWidth(data);
  const column = clamp(state.column + direction * PAN_COLUMNS, 0, hidden);
  if (column !== state.column) return { state: { ...state, column } };
  return { refusal: direction < 0 ? 'The log is already at its first column.' : 'No line on the screen is longer.' };
}

export function toggleMerged({ state }: LogView): LogChange {
  return { state: { ...state, merged: !state.merged, position: null, column: 0 } };
}

export function openSearch(view: LogView): LogChange {
  const refusal = whyNoRows(view);
  return refusal ? { refusal } : { state: { ...view.state, prompt: { kind: 'search', text: '' } } };
}

export function openFilter({ state, data, size }: LogView): LogChange {
  const refusal = size.rows < 1 ? HIDDEN : data.problem;
  return refusal ? { refusal } : { state: { ...state, prompt: { kind: 'filter', text: state.filter } } };
}

/** The next match further down, or with -1 further up. */
export function nextMatch(view: LogView, direction: 1 | -1): LogChange {
  const { state, data, size } = view;
  const refusal = state.search === '' ? 'There is no search yet. Press / to start one.' : whyNoRows(view);
  if (refusal) return { refusal };
  if (searchResult(state, data)?.state === 'searching') return { refusal: 'The search is still running.' };
  const following = anchorOf(state, data) === LOG_END;
  const first = firstShown(state, data, size.rows);
  // The rows on the screen count too, so the search starts just outside it.
  const outside = direction > 0 ? (data.rows[first - 1] ?? LOG_START) : (data.rows[first + size.rows] ?? LOG_END);
  const seek = { text: state.search, from: matchOf(state, data) ?? outside, direction };
  const top = following ? null : (data.rows[first] ?? null);
  return { state: { ...state, position: { scope: data.scope, top, seek } } };
}

/** What Esc does: drops the search, else the filter, else the scrolling. `null` if there is nothing to undo. */
export function undoLog(view: LogView): LogChange | null {
  const { state, data } = view;
  if (state.search !== '') {
    const stay = anchorOf(state, data) === LOG_END ? logEnd(view) : scrollLog(view, 0);
    return { state: { ...('state' in stay ? stay.state : { ...state, position: null }), search: '' } };
  }
  if (state.filter !== '') return { state: { ...state, filter: '' } };
  return state.position === null && state.column === 0 ? null : { state: { ...state, position: null, column: 0 } };
}

/** Takes a key's name, or a character, while `state.prompt` is open. */
export function typeIntoLog(view: LogView, key: string): LogChange {
  const { prompt } = view.state;
  if (prompt === null) return { refusal: 'Press / to search the log.' };
  const { kind, text } = prompt;
  const state = { ...view.state, prompt: null };
  if (key === 'escape' || key === 'ctrl-c') return { state };
  if (key !== 'enter') return { state: { ...state, prompt: { kind, text: editText(text, key) } } };
  if (kind === 'filter') return { state: { ...state, filter: text, position: null } };
  const position = state.position && { ...state.position, top: topRowOf(view), seek: null };
  const searching = { ...state, search: text, position: anchorOf(state, view.data) === LOG_END ? null : position };
  if (text === '') return { state: searching };
  // At the end of a log, the latest match is the nearest.
  const change = nextMatch({ ...view, state: searching }, searching.position === null ? -1 : 1);
  return 'state' in change ? change : { state: searching };
}

const HIDDEN = 'The log is not on the screen.';

function topRowOf({ state, data, size }: LogView): LogData['rows'][number] | null {
  return data.rows[firstShown(state, data, size.rows)] ?? null;
}

function whyNoRows({ state, data, size }: LogView): string | null {
  if (size.rows < 1) return HIDDEN;
  if (data.rows.length > 0) return null;
  return data.problem ?? (state.filter === '' ? 'The log is empty.' : 'No line passes the filter.');
}
