// How to use the log pane:
// - Keep a `LogState` (state.ts, starting as `INITIAL_LOG`) with the rest of what keys change.
// - Make one `new LogFeed(folder, onChange)` (feed.ts). Call `feed.update(snapshot, selectedWorker, state)` on each
//   tick and key, read `feed.data` (`NO_LOG` where there is no feed), and `feed.close()` at the end.
// - `drawLog({ state, data, size })` is pure. The size is the pane's, without its border.
// - Each action in actions.ts takes that same `LogView` and gives `{ state }` or `{ refusal }`: scrollLog,
//   logTop, logEnd, panLog, toggleMerged, openSearch, nextMatch, openFilter, and undoLog for Esc.
// - While `state.prompt` is set, give every key to `typeIntoLog`. The pane draws the prompt itself, as its last row.
// - Selecting another worker needs no change of state: a position holds only for the log it was made in.

import { comparePlaces } from '../../engine/logs/page.js';
import { LOG_END } from '../../engine/logs/reader.js';
import { formatPercent } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import type { PaneContent } from '../panes/pane.js';
import { cellsOf, sliceCells, wrapWords } from '../text/cells.js';
import { clip, dim, type Line, styled } from '../widgets/line.js';
import type { LogView } from './actions.js';
import { drawRow, STDERR_MARK } from './rows.js';
import { anchorOf, firstShown, type LogState, matchOf, patternOf, searchResult } from './state.js';

const QUOTED_LENGTH = 20;

export function drawLog(view: LogView): PaneContent {
  const { state, data, size } = view;
  const { columns } = size;
  const title = data.scope === '' ? 'Log' : `Log: ${data.scope}`;
  const rows = Math.max(0, size.rows - (state.prompt ? 1 : 0));
  const first = firstShown(state, data, rows);
  const shown = data.rows.slice(first, first + rows);
  const sought = state.prompt?.text || state.search;
  const highlight = sought === '' ? null : patternOf(sought, 'g');
  const match = matchOf(state, data);
  const lines = shown.map((row) => {
    const current = match !== null && comparePlaces(row, match) === 0;
    return drawRow(row, data, { column: state.column, columns, highlight, current });
  });
  if (data.rows.length === 0) {
    const words = wrapWords(whyEmpty(view), columns).slice(0, rows);
    lines.push(...words.map((text) => clip([dim(text)], columns)));
  }
  if (state.prompt && size.rows > 0) {
    while (lines.length < rows) lines.push([]);
    lines.push(promptLine(state.prompt, columns));
  }
  const legend: Line[] = shown.some(({ stream }) => stream === 'stderr') ? [[dim(`${STDERR_MARK}stderr`)]] : [];
  return { title, notes: [...notesOf(view, first), ...legend], lines };
}

function notesOf({ state, data }: LogView, first: number): Line[] {
  const notes: Line[] = [];
  const result = searchResult(state, data);
  const sought = quoted(state.search);
  if (result?.state === 'searching') notes.push([styled('accent', `searching ${formatPercent(100 * result.share)}`)]);
  if (result?.state === 'none') notes.push([styled('warning', `no match for ${sought}`)]);
  if (result?.state === 'found') notes.push([styled('accent', `found ${sought}${result.wrapped ? ', wrapped' : ''}`)]);
  if (state.filter !== '') notes.push([styled('accent', `only ${quoted(state.filter)}`)]);
  if (data.reading !== null) notes.push([dim(`reading ${formatPercent(100 * data.reading)}`)]);
  if (data.rows.length === 0) return notes;
  if (anchorOf(state, data) === LOG_END) notes.push([dim(data.ended ? 'end' : 'following')]);
  else notes.push([styled('accent', first === 0 && data.atStart ? 'at the start' : 'scrolled back')]);
  if (state.column > 0) notes.push([dim(`from column ${state.column + 1}`)]);
  return notes;
}

function whyEmpty({ state, data }: LogView): string {
  if (data.problem !== null) return data.problem;
  if (!data.loaded || data.reading !== null) return '';
  if (state.filter !== '') return `No line contains ${quoted(state.filter)}.`;
  if (state.merged) return data.ended ? 'No worker printed anything.' : 'No worker has printed anything yet.';
  return data.ended ? `${data.scope} printed nothing.` : `${data.scope} has printed nothing yet.`;
}

function promptLine({ kind, text }: NonNullable<LogState['prompt']>, columns: number): Line {
  const label = `${kind}: `;
  const room = Math.max(0, columns - label.length - 1);
  return clip([styled('accent', label), sliceCells(text, Math.max(0, cellsOf(text) - room), room), '█'], columns);
}

function quoted(text: string): string {
  return `"${oneLine(text, QUOTED_LENGTH)}"`;
}
