import type { Report } from '../../protocol/report.js';
import type { Place } from '../../store/chart-history.js';
import type { Db } from '../../store/schema.js';
import { formatInteger, pluralize } from '../../util/format.js';
import { type Axis, format, type Key, type LaneBar, type Series } from './chart.js';
import { figure, type HtmlContent, section, sideBySide } from './markup.js';

const BARS_DRAWN = 2000;
const PEAKS_DRAWN = 300;
const SLICE_ROWS = 1000;
const OUTCOMES: Key[] = [
  { label: 'completed', colour: 'teal' },
  { label: 'failed', colour: 'bad' },
  { label: 'cancelled', colour: 'dim' },
];
/** This SQL gives an index into `OUTCOMES`. An attempt that was in flight at a crash has no status. */
const OUTCOME = "CASE status WHEN 'completed' THEN 0 WHEN 'failed' THEN 1 ELSE 2 END";

type Bar = [
  worker: string,
  outcome: number,
  fromMs: number,
  toMs: number | null,
  count: number,
  sample: number,
  errorJson: string | null,
];

/** Draws a lane for each worker with its jobs as bars. Returns `null` if the samples are not jobs. */
export function jobLanes(db: Db, place: Place, x: Axis): { figure: HtmlContent; note: string } | null {
  // Only a job has a log of its own.
  const [log = null] = rows<[string | null]>(db, 'SELECT log FROM attempts WHERE sample >= 0 LIMIT 1')[0] ?? [];
  if (log === null) return null;
  const [attempts = 0, workers = 1, lastRow = 0] =
    rows<number[]>(db, 'SELECT count(*), count(DISTINCT worker), max(rowid) FROM attempts WHERE sample >= 0')[0] ?? [];
  const merged = attempts > BARS_DRAWN;
  // Rows are in the order of issue. A stage never spans the wait for a `continue`, so neither does a bar.
  const perBar = merged ? Math.ceil((attempts * workers) / BARS_DRAWN) : 1;
  const bars = inSlices<Bar>(
    db,
    `SELECT worker, ${OUTCOME} AS outcome, min(coalesce(sent_ms, issued_ms)), max(ended_ms), count(*), sample, min(error)
    FROM attempts NOT INDEXED WHERE rowid BETWEEN ? AND ? AND sample >= 0
    GROUP BY rowid / ${perBar}, stage, worker, outcome`,
    [0, lastRow],
    perBar,
  ).sort(([, , aMs], [, , bMs]) => aMs - bMs);
  // On the axis, a run ends where the next `continue` starts.
  const ends = rows<number[]>(db, "SELECT at_ms FROM events WHERE type = 'opened' ORDER BY rowid").flat();
  const names = [...new Set(bars.map(([worker]) => worker))].sort((a, b) => a.length - b.length || (a < b ? -1 : 1));
  const lanes = names.map((name) => {
    const rowEnds: number[] = [];
    const own = bars.filter(([worker]) => worker === name);
    const outcomes = [...new Set(own.map(([, outcome]) => outcome))].sort();
    const placed = own.map(([, outcome, fromMs, toMs, count, sample, errorJson]): LaneBar => {
      const nextRunMs = ends.find((atMs) => atMs > fromMs);
      const cutOffS = nextRunMs === undefined ? (x.range?.[1] ?? 0) : place(nextRunMs);
      const [from, to] = [place(fromMs), toMs === null ? Math.max(place(fromMs), cutOffS) : place(toMs)];
      const free = rowEnds.findIndex((end) => end <= from);
      const row = merged ? outcomes.indexOf(outcome) : free < 0 ? rowEnds.length : free;
      rowEnds[row] = to;
      const ending = `${OUTCOMES[outcome]?.label}${count === 1 && errorJson !== null ? ` (${JSON.parse(errorJson).kind})` : ''}`;
      if (count > 1) return [from, to, row, outcome, '', `${pluralize(count, 'job')} ${ending}`];
      return [from, to, row, outcome, `#${sample}`, `#${sample} ${ending}\n${format(toMs && toMs - fromMs, 'ms')}`];
    });
    return { name, rows: rowEnds.length, bars: placed };
  });
  const note = merged
    ? ` The ${formatInteger(attempts)} jobs are merged into bars of neighbours with the same outcome.`
    : '';
  return { figure: figure('Jobs', { kind: 'lanes', x, keys: OUTCOMES, lanes }), note };
}

export function jobMemory(db: Db, report: Report): HtmlContent {
  const [first = null, last = 0] =
    rows<(number | null)[]>(db, 'SELECT min(sample), max(sample) FROM job_memory WHERE sample >= 0')[0] ?? [];
  if (first === null || last === null) return null;
  const perBar = Math.ceil((last - first + 1) / PEAKS_DRAWN);
  // SQLite takes the outcome from the row that has the maximum.
  const peaks = inSlices<[number, number, number]>(
    db,
    `SELECT (sample - ${first}) / ${perBar} AS bar, max(peak_gpu_memory_mb), ${OUTCOME}
    FROM job_memory JOIN attempts a USING (sample, attempt)
    WHERE sample BETWEEN ? AND ? AND attempt = (SELECT max(attempt) FROM attempts WHERE sample = a.sample)
    GROUP BY bar`,
    [first, last],
    perBar,
  );
  if (peaks.length === 0) return null;
  const xs = Array.from({ length: Math.floor((last - first) / perBar) + 1 }, (_, bar) => first + bar * perBar);
  const series = OUTCOMES.flatMap((key, index): Series[] => {
    const own = new Map(peaks.filter(([, , outcome]) => outcome === index).map(([bar, peakMb]) => [bar, peakMb]));
    return own.size === 0 ? [] : [{ ...key, shape: 'bars', values: xs.map((_, bar) => own.get(bar) ?? null) }];
  });
  const [totalMb = null, ...otherSizes] = new Set(
    report.gpus.filter(({ workers }) => workers.length > 0).map((gpu) => gpu.memory_total_mb),
  );
  const chart = figure('Peak by job', {
    kind: 'series',
    x: { unit: 'whole', label: 'job', range: [first - 0.6 * perBar, (xs.at(-1) ?? first) + 0.6 * perBar] },
    y: { unit: 'mib' },
    xs,
    series,
    legend: 'own',
    ...(totalMb !== null &&
      otherSizes.length === 0 && {
        limits: [{ at: totalMb, label: `one GPU has ${format(totalMb, 'mib')}`, colour: 'dim' }],
      }),
  });
  return section('GPU memory of each job', sideBySide([chart]), [
    "Each bar is the peak of all of a job's processes. A job that was never seen on a GPU has no bar.",
    perBar > 1 && ` A bar shows the highest of ${formatInteger(perBar)} jobs.`,
  ]);
}

/** SQLite groups by sorting in memory, so a long range is queried in slices that hold whole groups. */
function inSlices<Row>(db: Db, query: string, [first, last]: [number, number], perBar: number): Row[] {
  const statement = db.prepare(query).raw();
  const length = perBar * Math.ceil(SLICE_ROWS / perBar);
  const starts = Array.from({ length: Math.floor((last - first) / length) + 1 }, (_, index) => first + index * length);
  return starts.flatMap((start) => statement.all([start, start + length - 1]) as Row[]);
}

function rows<Row>(db: Db, query: string): Row[] {
  return db.prepare(query).raw().all() as Row[];
}
