import type { Pane } from '../../state/pane.js';
import { type PaneName, runsJobs, type View } from '../../state/view.js';
import { chartsPane } from './charts/charts.js';
import { configsPane } from './configs/configs.js';
import { gpusPane } from './gpus/gpus.js';
import { groupsPane } from './groups.js';
import { jobsPane } from './jobs/jobs.js';
import { logPane } from './log/log.js';
import { queuePane } from './queue/queue.js';
import { stagesPane } from './stages/stages.js';
import { warningsPane } from './warnings.js';
import { workersPane } from './workers/workers.js';

/** The panes from the top of the screen down. A new pane needs an entry here, and its name in `PANE_NAMES`. */
export const PANES: Record<PaneName, Pane> = {
  queue: queuePane,
  gpus: gpusPane,
  workers: workersPane,
  configs: configsPane,
  stages: stagesPane,
  groups: groupsPane,
  log: logPane,
  charts: chartsPane,
  warnings: warningsPane,
};

/** In a session of jobs, their table takes the place of the queue. */
export function paneOf(view: View, name: PaneName): Pane {
  return name === 'queue' && runsJobs(view) ? jobsPane : PANES[name];
}
