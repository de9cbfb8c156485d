import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { hasEnded, type Snapshot, type WorkerState, type WorkerView } from '../../engine/protocol/snapshot.js';
import { formatClock, formatCompact, formatGib, formatPercent, pluralize, UNKNOWN } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { idList } from '../text/numbers.js';
import { dim, fit, joinFitting, type Line, type Style, styled, widthOf } from '../widgets/line.js';

/** The glyphs tell the states apart without colour too. */
export const WORKER_STATES: Record<WorkerState, { style: Style | null; glyph: string }> = {
  starting: { style: 'accent', glyph: '+' },
  idle: { style: null, glyph: '·' },
  busy: { style: 'good', glyph: '■' },
  held: { style: 'warning', glyph: 'h' },
  paused: { style: 'warning', glyph: 'p' },
  stopping: { style: 'warning', glyph: 's' },
  down: { style: 'bad', glyph: '!' },
};
const FULL_COLUMNS = 76;
/** Below this, the servers' own figures take the place of the PID and the uptime. */
const ROOMY_COLUMNS = 116;
/** From here on, a note has room after the counts. */
const WIDE_COLUMNS = 140;

/** Makes the row of any of a session's workers, with its columns in line with the others'. */
export function workerRows(snapshot: Snapshot, columns: number): (worker: WorkerView, selected: boolean) => Line {
  const { workers } = snapshot;
  const ended = hasEnded(snapshot.state);
  const served = workers.some(({ server }) => server);
  const tight = ended || (served && columns < ROOMY_COLUMNS);
  const widest = Math.max(...workers.map((worker) => widthOf(place(worker, tight))));
  const placeWidth = Math.min(columns >= WIDE_COLUMNS ? 48 : tight ? 19 : 28, widest);
  return (worker, selected) => {
    const lead = [
      styled(selected ? 'accent' : null, `${selected ? '>' : ' '} ${oneLine(worker.id).padEnd(3)} `),
      ended ? dim('ended'.padEnd(9)) : styled(WORKER_STATES[worker.state].style, worker.state.padEnd(9)),
      ...(columns >= FULL_COLUMNS && placeWidth > 0 ? [...fit(place(worker, tight), placeWidth), '  '] : []),
    ];
    const now = ended
      ? []
      : CAPABILITIES[snapshot.target].processPerSample
        ? [job(worker, snapshot)]
        : load(worker, served, columns);
    return [...lead, ...activity(worker, now, columns - widthOf(lead), columns >= WIDE_COLUMNS)];
  };
}

export function useWords({ cpu_percent, memory_rss_mb, gpu_memory_mb }: WorkerView): Line[] {
  if (memory_rss_mb === null) return [];
  return [
    [formatPercent(cpu_percent).padStart(5), dim(' CPU')],
    [formatGib(memory_rss_mb).padStart(4), dim(' GiB RAM')],
    ...(gpu_memory_mb === null ? [] : [[formatGib(gpu_memory_mb).padStart(4), dim(' GiB on GPU')]]),
  ];
}

function place({ remote, url, pid, gpus, uptime_s }: WorkerView, tight: boolean): Line {
  if (remote) return [oneLine(url ?? 'remote').replace(/^https?:\/\//, '')];
  const pinned = gpus.length === 0 ? [] : [dim(tight ? 'GPU ' : '  GPU '), idList(gpus)];
  if (tight) return pinned;
  return [dim(String(pid ?? UNKNOWN).padStart(7)), formatClock(uptime_s).padStart(8), ...pinned];
}

function activity(worker: WorkerView, now: Line[], width: number, wide: boolean): Line {
  const restart = worker.restarts > 0 ? `restart ${worker.restarts}: ` : '';
  const absent = now.length > 0 && (worker.state === 'down' || worker.state === 'starting');
  const cause = worker.note && `${worker.state === 'down' ? '' : restart}${oneLine(worker.note)}`;
  const note = cause ? [' ', styled(absent ? 'warning' : 'dim', cause)] : [];
  if (absent && cause && !wide) return note;
  const done = [formatCompact(worker.completed).padStart(6), dim(' done')];
  const failed = worker.failed > 0 ? [[styled('bad', `${formatCompact(worker.failed)} failed`)]] : [];
  const restarts = worker.restarts > 0 && !(wide && cause) ? [[dim(pluralize(worker.restarts, 'restart'))]] : [];
  // Where there is room for only one of the two, the failures matter more.
  const roomy = widthOf([...now, done, ...failed].flatMap((part) => ['  ', ...part])) <= width + 2;
  const extras = [...restarts, ...(wide && cause ? [] : useWords(worker))];
  const counts = roomy ? [...now, done, ...failed, ...extras] : [...now, ...failed];
  return [...joinFitting(counts, width), ...(wide ? [' ', ...note] : [])];
}

/** The sample that a worker runs, where the snapshot names it. */
function job({ id, in_flight }: WorkerView, { oldest }: Snapshot): Line {
  const running = oldest.find(({ worker }) => worker === id);
  return fit(running ? [dim(' job '), String(running.id)] : [dim(in_flight > 0 ? ' 1 job' : '')], 13);
}

/** Shows benchtop's count in flight beside the server's own counts. */
function load({ in_flight, server }: WorkerView, served: boolean, columns: number): Line[] {
  const sent = [formatCompact(in_flight).padStart(3), dim(' in flight')];
  if (!served) return [sent];
  const count = (value: number | null = null): string => formatCompact(value).padStart(3);
  const waiting = [count(server?.waiting), dim(' waiting')];
  const cache = [formatPercent(server?.kv_cache_percent ?? null).padStart(4), dim(' KV')];
  if (columns < 60) return [sent, cache, waiting];
  return [sent, waiting, ...(columns < 96 ? [] : [[count(server?.running), dim(' running')]]), cache];
}
