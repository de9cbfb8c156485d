import { Box } from 'ink';
import type { ReactElement } from 'react';
import { hasEnded, type WorkerView } from '../../../../engine/protocol/snapshot.js';
import { cursorOf, stepWorker } from '../../../state/cursor.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import { type LoadedView, runsJobs } from '../../../state/view.js';
import { shownAround } from '../../../text/scroll.js';
import { isNarrow } from '../../../text/size.js';
import { Flow, Row } from '../../common/boxes.js';
import { Drawing } from '../../common/chart.js';
import { PaneFrame } from '../../common/pane-frame.js';
import { runs } from '../../common/plot.js';
import { hostStats, metricStats } from '../../common/stats.js';
import { type StatList, type StatProps, Stats } from '../../common/text.js';
import { workerDetail } from './worker-detail.js';
import { WORKER_STATES, WorkerTable } from './worker-table.js';

const PREFERRED_ROWS = 4;
/** The overview shows the workers in groups of this many. */
const GROUP = 8;
const INDENT = 2;

export const workersPane: Pane = {
  Component: WorkersPane,
  detail: workerDetail,

  height(view) {
    const { snapshot, size, ui } = view;
    const max = Math.max(1, snapshot.workers.length) + Number(showsMetrics(view));
    // The table of jobs already says what runs where.
    if (runsJobs(view) && ui.focus !== 'workers') return { min: 1, preferred: Math.min(max, PREFERRED_ROWS / 2), max };
    return { min: 1, preferred: Math.min(max, PREFERRED_ROWS + Number(isNarrow(size) || showsMetrics(view))), max };
  },

  move: (view, _, step) => stepWorker(view, step),
  sideways: (view, _, direction) => stepWorker(view, direction),
};

/** Many workers get a sign each above the list, and those in trouble are named beneath it. */
function WorkersPane({ view, box }: PaneProps): ReactElement {
  const { snapshot, ui } = view;
  const { workers, host_use } = snapshot;
  if (workers.length === 0) return <PaneFrame box={box} title="Workers" empty="No workers yet." />;
  const live = !hasEnded(snapshot.state);
  const groupsAcross = Math.max(1, Math.floor((box.columns - INDENT + 1) / (GROUP + 1)));
  const wanted =
    live && workers.length > Math.max(box.rows, GROUP) ? Math.ceil(workers.length / GROUP / groupsAcross) : 0;
  const overviewRows = wanted < box.rows - 1 ? wanted : 0;
  const troubled = live && workers.length > box.rows ? troubles(workers) : [];
  const last = troubled.length > 0 ? troubled : showsMetrics(view) ? metricsOf(workers[ui.selected]) : [];
  const lastRows = Number(last.length > 0 && box.rows - overviewRows > 1);
  const shown = shownAround(ui.selected, workers.length, box.rows - overviewRows - lastRows);
  const up = workers.filter(({ state }) => state !== 'down' && state !== 'starting').length;
  const notes: StatList = [
    {
      as: workers.some(({ state }) => state === 'down') ? 'warning' : null,
      value: up === workers.length && shown.count < up ? 'all up' : `${up} of ${workers.length} up`,
    },
    ...(host_use ? hostStats(host_use, 'host ') : []),
  ];
  return (
    <PaneFrame box={box} title="Workers" notes={live ? notes : []} shown={shown}>
      {overviewRows > 0 && <Overview workers={workers} selected={ui.selected} />}
      <WorkerTable
        snapshot={snapshot}
        shown={shown}
        width={box.columns}
        cursor={cursorOf(view).on === 'worker' ? ui.selected : -1}
      />
      {lastRows > 0 && (
        <Box marginLeft={INDENT} flexDirection="column">
          <Row>
            <Stats of={last} />
          </Row>
        </Box>
      )}
    </PaneFrame>
  );
}

function Overview({ workers, selected }: { workers: WorkerView[]; selected: number }): ReactElement {
  const signs = workers.map(({ state }, index) =>
    index === selected && state !== 'down'
      ? { ...WORKER_STATES[state], style: 'accent' as const }
      : WORKER_STATES[state],
  );
  return (
    <Flow marginLeft={INDENT} columnGap={1}>
      {Array.from({ length: Math.ceil(signs.length / GROUP) }, (_, group) => (
        <Drawing key={group} picture={[runs(GROUP, (place) => signs[group * GROUP + place] ?? null)]} />
      ))}
    </Flow>
  );
}

/** The metrics of jobs are in their own table. */
function showsMetrics(view: LoadedView): boolean {
  return !runsJobs(view) && view.snapshot.workers.some(({ metrics }) => Object.keys(metrics).length > 0);
}

function metricsOf(worker: WorkerView | undefined): StatList {
  const stats = metricStats(worker?.metrics ?? {});
  return [
    { as: 'dim', value: `${worker?.id}:` },
    ...stats,
    stats.length === 0 && { as: 'dim', value: 'no metrics yet' },
  ];
}

function troubles(workers: WorkerView[]): StatProps[] {
  return (['down', 'paused', 'held', 'stopping', 'starting'] as const).flatMap((state) => {
    const ids = workers.filter((worker) => worker.state === state).map(({ id }) => id);
    const who = ids.length > 3 ? String(ids.length) : ids.join(' ');
    return ids.length === 0 ? [] : { as: WORKER_STATES[state].style, value: `${who} ${state}` };
  });
}
