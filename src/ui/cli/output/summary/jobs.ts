import type { Report } from '../../../../engine/protocol/report.js';
import { describePreview } from '../../../../engine/report/summary-lines.js';
import { namesIn } from '../../../../engine/store/job-sort.js';
import { oneLine, shellWords } from '../../../../engine/util/text.js';
import { jobTable } from '../job-table.js';
import { outputWidth } from '../print.js';
import { wrapProse } from '../wrap.js';

const NAMES_SHOWN = 8;
const CELL_LENGTH = 60;

/** The first jobs with their params and metrics. Jobs that have neither get no table. */
export function jobResults({ jobs, session }: Report, width: number = outputWidth()): string {
  if (jobs === undefined) return '';
  const { first } = jobs;
  const params = namesIn(first, 'params').slice(0, NAMES_SHOWN);
  const metrics = jobs.metrics.slice(0, NAMES_SHOWN);
  if (params.length + metrics.length === 0) return '';
  const options = { sessionEnded: true, withoutNotes: true, width, rest: null, maxCellLength: CELL_LENGTH };
  const sortedBy = metrics[0] && oneLine(metrics[0]);
  const command = shellWords(['benchtop', 'jobs', session, ...(sortedBy ? ['--sort', sortedBy] : [])]);
  const notes = [describePreview(jobs, oneLine), `See the whole table: ${command}`].filter(Boolean).join('\n');
  return `${jobTable({ jobs: first, params, metrics }, options)}\n${wrapProse(notes, width)}`;
}
