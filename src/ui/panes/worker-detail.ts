import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import type { TreeProcess, WorkerDetail } from '../../engine/protocol/inspect.js';
import { hasEnded, type WorkerView } from '../../engine/protocol/snapshot.js';
import { formatClock, formatCompact, formatGib, formatPercent, pluralize, UNKNOWN } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { type LoadedView, selectedWorker } from '../state/view.js';
import { otherUsers } from '../text/gpu-words.js';
import { metricPairs, metricValue } from '../text/metrics.js';
import { clamp, idList } from '../text/numbers.js';
import { dim, fit, type Line, styled } from '../widgets/line.js';
import { plot } from '../widgets/plot.js';
import { flow, labelled, paragraph, section } from '../widgets/text.js';
import { held } from './job-tracks.js';
import { awaiting, type Detail } from './pane.js';
import { useWords, WORKER_STATES } from './worker-row.js';

const PROCESS_STATES: Record<string, string> = { R: 'running', S: 'sleeping', D: 'in I/O', T: 'frozen', Z: 'ended' };
const SCALE_WIDTH = 10;
const METRIC_ROWS = 3;

export const workerDetail: Detail = {
  needs(view, columns) {
    const id = selectedWorker(view)?.id;
    return id === undefined
      ? []
      : [{ query: { about: 'worker', id, points: 2 * plotColumns(columns) }, everyMs: 1000 }];
  },

  draw(view, columns) {
    const worker = selectedWorker(view);
    if (worker === undefined) return { title: 'Worker', notes: [], lines: [[dim('No workers yet.')]] };
    const answered = view.answers.worker?.query.id === worker.id ? view.answers.worker : undefined;
    const ended = hasEnded(view.snapshot.state);
    const lines = [
      ...facts(view, worker).flatMap(([label, parts]) =>
        parts.length > 0 ? labelled(label, columns, (width) => flow(parts, width)) : [],
      ),
      ...(answered?.answer
        ? past(worker, answered.answer, columns)
        : awaiting('the worker', answered?.failure, columns)),
    ];
    const state = ended ? dim('ended') : styled(WORKER_STATES[worker.state].style, worker.state);
    return { title: `Worker ${oneLine(worker.id)}`, notes: [[state]], lines };
  },
};

function facts({ snapshot }: LoadedView, worker: WorkerView): [label: string, parts: Line[]][] {
  const { pid, uptime_s, url, gpus, server } = worker;
  const count = (value: number | null, word: string): Line => [formatCompact(value), dim(` ${word}`)];
  const workerGpus = snapshot.gpus.filter(
    ({ gpu_id, processes }) => gpus.includes(gpu_id) || processes?.some((each) => each.worker === worker.id),
  );
  const others = otherUsers(workerGpus);
  const cache = [formatPercent(server?.kv_cache_percent ?? null), dim(' of the KV cache')];
  return [
    [
      'process',
      pid === null ? [] : [[dim('PID '), String(pid)], [dim('up '), formatClock(uptime_s)], ...useWords(worker)],
    ],
    ['address', url === null ? [] : [[oneLine(url)]]],
    [
      'GPUs',
      [...(gpus.length > 0 ? [[idList(gpus)]] : []), ...(others ? [[styled('warning', `shared with ${others}`)]] : [])],
    ],
    [
      `${CAPABILITIES[snapshot.target].noun}s`,
      [count(worker.in_flight, 'in flight'), count(worker.completed, 'done'), count(worker.failed, 'failed')],
    ],
    [
      'server',
      server
        ? [count(server.waiting, 'waiting'), count(server.running, 'running'), cache, [dim(`from ${server.source}`)]]
        : [],
    ],
  ];
}

function past(worker: WorkerView, { command, downs, metrics, processes }: WorkerDetail, columns: number): Line[] {
  if (worker.remote)
    return [[], ...paragraph('dim', 'benchtop did not start this server, so it has no further details.', columns)];
  const causes = downs
    .toReversed()
    .flatMap(({ at_s, note }) =>
      labelled(`at ${formatClock(at_s)}`, columns, (width) => paragraph('warning', note, width)),
    );
  const charted = new Set(metrics.map(({ name }) => name));
  const uncharted = Object.entries(worker.metrics).filter(([name]) => !charted.has(name));
  const values = [
    ...metrics.flatMap(({ name, values }) => metricChart(name, worker.metrics[name], values, columns)),
    ...flow(metricPairs(Object.fromEntries(uncharted)), columns),
  ];
  return [
    ...section('Command', paragraph(null, command ?? UNKNOWN, columns)),
    ...(processes.length > 0 ? section('Processes', tree(processes, columns)) : []),
    ...section(
      'Restarts',
      causes.length > 0 ? causes : [[dim('It has never gone down.')]],
      downs.length > 0 ? `${pluralize(worker.restarts, 'restart')}; each time it went down:` : '',
    ),
    ...(values.length > 0 ? section('Metrics', values, 'over the session') : []),
  ];
}

function tree(processes: TreeProcess[], columns: number): Line[] {
  const full = columns >= 60;
  const width = Math.min(40, columns - (full ? 29 : 18));
  // Whether each ancestor has another child still to come.
  const open: boolean[] = [];
  return processes.map(({ pid, depth, name, state, memory_rss_mb }, index) => {
    open[depth] = processes.slice(index + 1).find((later) => later.depth <= depth)?.depth === depth;
    const trunk = open.slice(1, depth).map((more) => (more ? '│ ' : '  '));
    const branch = depth === 0 ? '' : `${trunk.join('')}${open[depth] ? '├ ' : '└ '}`;
    const word = full
      ? [styled(state === 'T' ? 'warning' : 'dim', `  ${PROCESS_STATES[state] ?? oneLine(state)}`)]
      : [];
    const memory =
      memory_rss_mb !== null && memory_rss_mb < 1000
        ? [formatCompact(memory_rss_mb), ' MiB']
        : [formatGib(memory_rss_mb), ' GiB'];
    return [
      dim(`${String(pid).padStart(7)} `),
      ...fit([dim(branch), oneLine(name)], width),
      (memory[0] ?? '').padStart(5),
      dim(memory[1] ?? ''),
      ...word,
    ];
  });
}

/** A metric may be negative or barely change, so its scale runs from its lowest value to its highest. */
function metricChart(name: string, last: number | null | undefined, track: (number | null)[], columns: number): Line[] {
  const seen = track.filter((value) => value !== null);
  const heading = [`${oneLine(name, 40)}  `, styled('bold', last === undefined ? UNKNOWN : metricValue(last))];
  if (seen.length === 0) return [heading];
  const [lowest, highest] = [Math.min(...seen), Math.max(...seen)];
  // A metric holds until it is printed again.
  const values = held(track).map((value) => (value === null ? null : (value - lowest) / (highest - lowest || 1)));
  const rows = highest > lowest ? METRIC_ROWS : 1;
  const area = { columns: plotColumns(columns), rows, steps: track.length, top: 1 };
  const label = (row: number): string =>
    row === 0 ? `${metricValue(highest)}┤` : row === rows - 1 ? `${metricValue(lowest)}┤` : '│';
  return [
    heading,
    ...plot([{ values, style: 'accent' }], area).map((line, row) => [dim(label(row).padStart(SCALE_WIDTH)), ...line]),
  ];
}

function plotColumns(columns: number): number {
  return clamp(columns - SCALE_WIDTH, 1, 120);
}
