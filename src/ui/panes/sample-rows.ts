import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { SampleList, SampleRow } from '../../engine/protocol/inspect.js';
import { hasEnded, type InFlightView } from '../../engine/protocol/snapshot.js';
import { formatCompact, formatLatency, UNKNOWN } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { type Listing, lengthOf, SAMPLE_LISTS } from '../state/sample-list.js';
import type { LoadedView } from '../state/view.js';
import { nameArrows } from '../text/ascii.js';
import type { Shown } from '../text/cut.js';
import { dim, type Line, type Style, styled, widthOf } from '../widgets/line.js';
import { paragraph } from '../widgets/text.js';
import { awaiting, firstAround } from './pane.js';

export const STATUSES: Record<SampleRow['status'], { word: string; style: Style | null }> = {
  queued: { word: 'queued', style: 'dim' },
  dropped: { word: 'dropped', style: 'warning' },
  'in-flight': { word: 'in flight', style: 'accent' },
  completed: { word: 'done', style: 'good' },
  failed: { word: 'failed', style: 'bad' },
  cancelled: { word: 'cancelled', style: 'warning' },
};
const EMPTY: Record<SampleList, string> = {
  queued: 'is queued',
  'in-flight': 'is in flight',
  failed: 'has failed or been cancelled',
  slowest: 'has completed',
  ended: 'has ended',
};
/** In these lists a state is named only where it differs. */
const USUAL: Partial<Record<SampleList, SampleRow['status']>> = {
  queued: 'queued',
  'in-flight': 'in-flight',
  slowest: 'completed',
};
const FULL_COLUMNS = 60;

/** The lists with their lengths. Where they do not all fit, only the one that is shown. */
export function tabs({ ui, snapshot, ascii }: LoadedView, columns: number): Line {
  const tab = (list: SampleList): Line => {
    const length = lengthOf(list, snapshot.samples);
    const name = list === 'failed' && snapshot.samples.cancelled > 0 ? 'failed or cancelled' : list.replace('-', ' ');
    const count = length === null ? '' : ` ${formatCompact(length).padEnd(list === 'failed' ? 1 : 3)}`;
    return list === ui.list ? [styled('inverse', ` ${name}${count} `)] : [dim(` ${name}`), `${count} `];
  };
  const all = SAMPLE_LISTS.flatMap((list) => [...tab(list), ' ']).slice(0, -1);
  if (widthOf(all) <= columns) return all;
  return ascii ? [...tab(ui.list), dim(nameArrows(' ←→', ascii))] : [dim('← '), ...tab(ui.list), dim(' →')];
}

/** A heading, if there is room, and the rows around the selected one. */
export function sampleTable(view: LoadedView, listing: Listing, columns: number, room: number): Line[] {
  const { rows, at, page } = listing;
  const { ui, snapshot } = view;
  if (rows.length === 0)
    return page?.answer ? paragraph('dim', whyEmpty(view), columns) : awaiting('the list', page?.failure, columns);
  const { first, count } = windowOf(listing, room);
  const shown = rows.slice(first, first + count);
  const full = columns >= FULL_COLUMNS;
  const usual = USUAL[ui.list] ?? (full ? undefined : ui.list === 'failed' ? 'failed' : 'completed');
  const { noun } = CAPABILITIES[snapshot.target];
  const idWidth = Math.max(full ? Math.max(6, noun.length) : 4, ...rows.map(({ id }) => String(id).length + 1));
  const counted = !CAPABILITIES[snapshot.target].processPerSample && columns >= 40;
  const cells = (id: string, state: string, worker: string, time: string, tokens: string): string[] => [
    `${id.padStart(idWidth)}${full ? '  ' : ' '}`,
    usual === undefined ? `${state.padEnd(9)} ` : '',
    `${full ? worker.padEnd(6) : columns >= 40 ? worker.slice(0, 3).padEnd(3) : ''}${time.padStart(8)}`,
    `${counted ? tokens.padStart(7) : ''}  `,
  ];
  const live = ui.list === 'in-flight';
  const time = live ? 'age' : CAPABILITIES[snapshot.target].processPerSample ? 'took' : 'latency';
  const names = cells(full ? noun : '#', 'state', full ? 'worker' : 'on', time, live ? 'chunks' : 'tokens');
  const errors = shown.filter(({ error }) => error).length;
  const last = errors === 0 ? 'input' : errors === shown.length ? 'error' : 'input or error';
  // In a narrow list, an error takes the place of the figures.
  const kept = (all: string[], erred: boolean): string[] => (erred && !full ? all.slice(0, 1) : all);
  const lines = shown.map((row, index): Line => {
    const { word, style } = STATUSES[row.status];
    const figures = [formatLatency(row.duration_ms), formatCompact(row.tokens)] as const;
    const [id = '', state = '', ...rest] = kept(
      cells(`#${row.id}`, word, oneLine(row.worker ?? UNKNOWN), ...figures),
      Boolean(row.error),
    );
    const text = oneLine(row.error ? `${row.error.kind}: ${row.error.message}` : row.preview, columns);
    const again = [
      ...(usual && row.status !== usual ? [styled(style, `${word} `)] : []),
      ...(row.attempt > 1 ? [styled('warning', `attempt ${row.attempt} `)] : []),
    ];
    if (first + index !== at) return [dim(` ${id}`), styled(style, state), rest.join(''), ...again, dim(text)];
    return [styled('accent', `>${id}`), styled(style, state), styled('bold', rest.join('')), ...again, text];
  });
  const heading = ` ${kept(names, last === 'error').join('')}`;
  return count < room
    ? [[dim(heading.length + last.length <= columns ? heading + last : heading.trimEnd())], ...lines]
    : lines;
}

/** Which part of the whole list the table shows. */
export function shownOf({ ui }: LoadedView, listing: Listing, room: number): Shown | undefined {
  const { page, at, pinned } = listing;
  if (!page?.answer) return undefined;
  const { first, count } = windowOf(listing, room);
  const read = page.query.offset + page.answer.rows.length;
  const length = lengthOf(ui.list, page.counts);
  return {
    first: page.query.offset + first,
    count: count - Number(pinned && at < first + count),
    // The counts are from another moment than the page.
    total: page.answer.more ? (length !== null && length > read ? length : null) : read,
  };
}

/** The rows at hand that fit, beneath a heading if there is room for one. */
function windowOf({ rows, at }: Listing, room: number): { first: number; count: number } {
  const count = room - Number(room > 2);
  return { first: firstAround(at, rows.length, count), count };
}

/** The oldest samples in flight, for a glance. */
export function oldestInFlight(oldest: InFlightView[], rows: number): Line[] {
  const lines = oldest.slice(0, Math.max(0, rows - 1)).map(({ id, worker, age_s, chunks }): Line => {
    const streamed = chunks === null ? [] : [formatCompact(chunks).padStart(6), dim(' chunks')];
    return [
      dim(`#${id}`.padEnd(7)),
      ` ${oneLine(worker).padEnd(4)}`,
      formatLatency(age_s * 1000).padStart(7),
      ...streamed,
    ];
  });
  return rows < 2 ? [] : [[dim(oldest.length > 0 ? 'oldest in flight' : 'nothing in flight')], ...lines];
}

function whyEmpty({ ui, snapshot: { state, samples, warmup, session, target } }: LoadedView): string {
  const { noun } = CAPABILITIES[target];
  if (ui.list === 'queued' && hasEnded(state) && samples.queued > 0)
    return `${formatCompact(samples.queued)} never started. To run them: benchtop continue ${session}`;
  return ui.list === 'in-flight' && warmup ? `Warm-up ${noun}s are not listed.` : `No ${noun} ${EMPTY[ui.list]}.`;
}
