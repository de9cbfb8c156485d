import { MAX_PAGE_ROWS, type SampleDetail, type SampleList, type SampleRow } from '../../engine/protocol/inspect.js';
import { endedCount, type SampleCounts } from '../../engine/protocol/snapshot.js';
import { clamp } from '../text/numbers.js';
import type { Answered, QueryRequest } from './queries.js';
import type { Change, LoadedView, View } from './view.js';

export const SAMPLE_LISTS: readonly SampleList[] = ['queued', 'in-flight', 'failed', 'slowest', 'ended'];

/** The rows that are at hand. The selected sample is always among them, even once it has left the list. */
export interface Listing {
  rows: SampleRow[];
  /** The selected row; -1 without one. */
  at: number;
  /** The selected sample is no longer in this part of the list. */
  pinned: boolean;
  page: Answered<'samples'> | undefined;
}

export function listingOf(view: View): Listing {
  const { list, sample } = view.ui;
  const page = view.answers.samples?.query.list === list ? view.answers.samples : undefined;
  const rows = page?.answer?.rows ?? [];
  const at = rows.findIndex(({ id }) => id === sample?.row.id);
  if (sample === null) return { rows, at, pinned: false, page };
  const found = rows[at];
  if (found)
    return { rows: isFrozen(view) ? rows.with(at, updated(found, detailOf(view))) : rows, at, pinned: false, page };
  const place = clamp(sample.place - (page?.query.offset ?? 0), 0, rows.length);
  return { rows: rows.toSpliced(place, 0, updated(sample.row, detailOf(view))), at: place, pinned: true, page };
}

export function selectedSample(view: View): SampleRow | undefined {
  const { rows, at } = listingOf(view);
  return rows[at];
}

/** Returns the engine's answer about the selected sample, never one about an earlier selection. */
export function sampleAnswer({ answers, ui }: View): Answered<'sample'> | undefined {
  return answers.sample?.query.id === ui.sample?.row.id ? answers.sample : undefined;
}

/** Returns `null` for the slowest samples, since the store keeps only some of them. */
export function lengthOf(list: SampleList, counts: SampleCounts): number | null {
  const { queued, in_flight, failed, cancelled } = counts;
  const ended = endedCount(counts);
  return { queued, 'in-flight': in_flight, failed: failed + cancelled, slowest: null, ended }[list];
}

/** A list of ended samples stands still while one is selected. It would otherwise rush past. */
export function isFrozen({ ui }: View): boolean {
  return ui.sample !== null && ui.list !== 'queued' && ui.list !== 'in-flight';
}

export function listQueries(view: View, shownRows: number): QueryRequest[] {
  const { list, sample } = view.ui;
  const query = { about: 'samples', list, offset: sample?.offset ?? 0 } as const;
  const count = sample === null ? clamp(shownRows, 1, MAX_PAGE_ROWS) : pageRows(view.ui.list, shownRows);
  return [
    { query: { ...query, count }, everyMs: isFrozen(view) ? Number.POSITIVE_INFINITY : 500 },
    // If the list no longer shows the selected sample's status, its details do.
    ...(listingOf(view).pinned || (isFrozen(view) && sample?.row.status !== 'completed') ? sampleQueries(view) : []),
  ];
}

export function sampleQueries({ ui }: View): QueryRequest[] {
  return ui.sample === null ? [] : [{ query: { about: 'sample', id: ui.sample.row.id }, everyMs: 1000 }];
}

/** Selects the sample `step` rows on, or the first if none is selected. Near the page's edge, another page is due. */
export function stepSample(view: LoadedView, shownRows: number, step: number): Change {
  const { list, sample } = view.ui;
  const { rows, at, pinned, page } = listingOf(view);
  if (step === Number.NEGATIVE_INFINITY && page?.query.offset !== 0) return { ui: { sample: null } };
  if (step === Number.POSITIVE_INFINITY && page?.answer?.more)
    return { refusal: 'This list is too long to jump to its end. Press PgDn for the next page.' };
  const to = sample === null && Number.isFinite(step) ? 0 : clamp(at + step, 0, rows.length - 1);
  const row = rows[to];
  if (row === undefined || page === undefined) return { refusal: 'This list is empty. Press ← or →.' };
  const place = page.query.offset + to - (pinned && to > at ? 1 : 0);
  const count = pageRows(list, shownRows);
  const margin = Math.floor(count / 4);
  const nearEdge = (to < margin && page.query.offset > 0) || (to >= rows.length - margin && page.answer?.more);
  if (sample !== null && !nearEdge) return { ui: { sample: { row, place, offset: sample.offset } } };
  // These two grow at the top, which has pushed the sample down since its page was read.
  const grows = list === 'ended' || list === 'failed';
  const pushed = grows ? (lengthOf(list, view.snapshot.samples) ?? 0) - (lengthOf(list, page.counts) ?? 0) : 0;
  return { ui: { sample: { row, place: place + pushed, offset: Math.max(0, place + pushed - count / 2) } } };
}

/** Rows that are queued or in flight cost the engine's own thread, so fewer are asked for. Always even. */
function pageRows(list: SampleList, shownRows: number): number {
  return list === 'queued' || list === 'in-flight' ? clamp(4 * shownRows, 20, MAX_PAGE_ROWS) : MAX_PAGE_ROWS;
}

function detailOf(view: View): SampleDetail | null {
  return sampleAnswer(view)?.answer ?? null;
}

function updated(row: SampleRow, detail: SampleDetail | null): SampleRow {
  const last = detail?.attempts.at(-1);
  if (last === undefined || last.attempt < row.attempt) return row;
  const { attempt, worker, status, error, sent_ms, ended_ms, output_tokens: tokens } = last;
  const duration_ms = sent_ms === null || ended_ms === null ? null : ended_ms - sent_ms;
  return { ...row, attempt, worker, status, error, duration_ms, tokens };
}
