import type { JobCurves } from '../../../../engine/protocol/inspect.js';
import { followsQueue, jobPage, jobsQuery } from '../../../state/job-list.js';
import type { QueryRequest } from '../../../state/queries.js';
import type { LoadedView } from '../../../state/view.js';
import type { Style } from '../../../text/style.js';
import type { JobChartData } from './job-chart.js';

/** Yellow and red mean trouble, so no line has them. */
const LINE_STYLES: (Style | null)[] = ['accent', 'magenta', 'good', 'blue', null, 'dim'];

/**
 * Asks for the curves of the jobs that are charted: the selected one, and those at the top of the table or around its
 * cursor. While the table follows the queue, they are the running jobs and those just before them.
 */
export function jobChartQueries(view: LoadedView, columns: number): QueryRequest[] {
  const printed = (jobPage(view)?.jobs ?? []).filter(({ metrics }) => Object.keys(metrics).length > 0);
  const selected = printed.filter(({ id }) => id === view.ui.job?.id);
  const ordered = followsQueue(view) ? printed.toReversed() : printed;
  const chosen = [...new Set([...selected, ...ordered])].slice(0, LINE_STYLES.length);
  if (chosen.length === 0) return [jobsQuery(view)];
  const ids = chosen.map(({ id }) => id).sort((a, b) => a - b);
  return [jobsQuery(view), { query: { about: 'curves', ids, points: columns }, everyMs: 1000 }];
}

/** Returns a chart for each metric that has a history. The selected job's line comes first and has the accent. */
export function jobCharts(curves: JobCurves[], metrics: string[], selected: number | undefined): JobChartData[] {
  const jobs = curves.toSorted((a, b) => Number(b.id === selected) - Number(a.id === selected));
  const charts = metrics.map((name) => ({
    name,
    lines: jobs.flatMap(({ id, metrics: printed }, index) => {
      const points = printed.find((each) => each.name === name)?.points;
      return points === undefined ? [] : { label: `#${id}`, style: LINE_STYLES[index] ?? null, points };
    }),
  }));
  return charts.filter(({ lines }) => lines.some(({ points }) => points.length > 1));
}
