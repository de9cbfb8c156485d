import type { Want } from '../panes/pane.js';
import type { PaneName } from '../state/view.js';

/** A border and one row. */
const LEAST_ROWS = 2;
/** When rows are short, panes get a place in this order. */
const BY_NEED: readonly PaneName[] = ['queue', 'workers', 'gpus', 'stages', 'warnings', 'log'];
/** Panes stand in this order from the top. The status line takes its rows from the last, so that is not a curve. */
const BY_PLACE: readonly PaneName[] = ['queue', 'gpus', 'workers', 'stages', 'log', 'charts', 'warnings'];
/** These are read at length, so the focus makes them large. */
const READ: readonly PaneName[] = ['queue', 'log', 'warnings', 'stages'];
const ROOMY_LOG_ROWS = 7;
const LEAST_LIST_ROWS = 8;

export type Wants = Partial<Record<PaneName, Want>>;

/**
 * Shares `rows` among panes that stand one above the other. Each height counts its border, and a pane without a place
 * has none. With `spareLog`, the log has only what the others leave.
 */
export function share(rows: number, wants: Wants, focus: PaneName, spareLog: boolean): Map<PaneName, number> {
  const heights = new Map<PaneName, number>();
  let free = rows;
  const heightOf = (name: PaneName): number => heights.get(name) ?? 0;
  const wanted = (name: PaneName, which: 'fair' | 'next' | 'all'): number => (wants[name]?.[which] ?? 0) + 1;
  const give = (name: PaneName, count: number): void => {
    heights.set(name, heightOf(name) + count);
    free -= count;
  };
  const growInTurn = (limit: (name: PaneName) => number): void => {
    for (let before = -1; before !== free; ) {
      before = free;
      for (const name of heights.keys())
        if (free > 0 && heightOf(name) < Math.min(limit(name), wanted(name, 'all'))) give(name, 1);
    }
  };
  const waitsForLeap = (name: PaneName): boolean => name !== focus && heightOf(name) < wanted(name, 'next');

  if (wants[focus]?.fair && focus !== 'charts') give(focus, Math.min(free, LEAST_ROWS));
  for (const name of BY_NEED)
    if (wants[name]?.fair && name !== focus && free >= LEAST_ROWS && !(spareLog && name === 'log'))
      give(name, LEAST_ROWS);
  growInTurn((name) => (name === 'log' || name === 'warnings' ? 0 : 3));
  // Its table repeats the queue's percentiles, so those give way to the curve.
  growInTurn((name) => (name === 'stages' && !READ.includes(focus) ? wanted(name, 'fair') : 0));
  // The queue's list may be endless, and is read together with the workers and their log.
  if (focus === 'queue') {
    growInTurn((name) => (name === 'queue' ? LEAST_LIST_ROWS : 0));
    growInTurn((name) => (name === 'workers' || name === 'log' ? wanted(name, 'fair') : 0));
  }
  growInTurn((name) => (name === focus && READ.includes(name) ? Math.min(rows * 0.6, 24) : 0));
  growInTurn((name) =>
    name === 'log' || name === 'warnings' ? 0 : Math.min(wanted(name, 'fair'), name === 'workers' ? 4 : 7),
  );
  growInTurn((name) => wanted(name, 'fair'));
  if (wants.log && !heights.has('log') && free >= wanted('log', 'fair')) give('log', wanted('log', 'fair'));
  growInTurn((name) => (name === 'gpus' || name === 'workers' || name === 'stages' ? 10 : 0));
  if (wants.charts && free >= wanted('charts', 'fair') + 2)
    give('charts', Math.max(wanted('charts', 'fair'), Math.floor(free * 0.7)));
  growInTurn((name) => (name === 'log' || name === 'warnings' ? ROOMY_LOG_ROWS : 0));
  for (const name of heights.keys()) {
    const leap = wanted(name, 'next') - heightOf(name);
    if (leap > 0 && leap <= free) give(name, leap);
  }
  growInTurn((name) => (name === 'charts' || waitsForLeap(name) ? 0 : rows));
  for (const [name, height] of heights) give(name, (wants[name]?.used?.(height - 1) ?? height - 1) + 1 - height);
  const taker = (['log', 'workers', focus] as const).find((name) => heights.has(name));
  if (taker) give(taker, free);
  return new Map(BY_PLACE.flatMap((name) => (heightOf(name) > 0 ? [[name, heightOf(name)]] : [])));
}
