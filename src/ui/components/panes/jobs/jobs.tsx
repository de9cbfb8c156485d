import type { ReactElement } from 'react';
import type { JobPage } from '../../../../engine/protocol/inspect.js';
import { endedCount, hasEnded } from '../../../../engine/protocol/snapshot.js';
import { jobPage, jobsQuery, liveJob, selectedJob, shownJobs, stepJob, stepSort } from '../../../state/job-list.js';
import type { Pane, PaneProps } from '../../../state/pane.js';
import type { LoadedView } from '../../../state/view.js';
import { printable } from '../../../text/cells.js';
import { jobNote } from '../../../text/job-words.js';
import { clamp } from '../../../text/numbers.js';
import { sliceShown } from '../../../text/scroll.js';
import { isNarrow, type Size } from '../../../text/size.js';
import { Awaiting } from '../../common/awaiting.js';
import { Stack } from '../../common/boxes.js';
import { PaneFrame } from '../../common/pane-frame.js';
import { Table } from '../../common/table.js';
import { Paragraph, type StatList, Styled } from '../../common/text.js';
import { rateStats } from '../queue/figures.js';
import { jobColumns, SPARKLINE_POINTS } from './job-columns.js';
import { jobDetail } from './job-detail.js';

const MIN_JOB_ROWS = 3;

export const jobsPane: Pane = {
  Component: JobsPane,
  detail: jobDetail,

  height({ snapshot: { samples }, size, ui }, columns) {
    const all = Math.max(MIN_JOB_ROWS, samples.queued + samples.in_flight + endedCount(samples));
    const max = all + 1 + Number(isNarrow({ columns }));
    const share = Math.floor(size.rows / (ui.focus === 'queue' ? 2 : 3));
    return { min: 1, preferred: clamp(share, 1, max), max };
  },

  queries(view, size) {
    const page = jobPage(view);
    if (page === undefined || page.metrics.length === 0 || isNarrow(size)) return [jobsQuery(view)];
    const shown = sliceShown(page.jobs, shownJobs(view, page, rowsOf(size).jobs));
    const ids = shown.filter(({ state }) => state !== 'queued').map(({ id }) => id);
    return [jobsQuery(view), { query: { about: 'sparklines', ids, points: SPARKLINE_POINTS }, everyMs: 1000 }];
  },

  move: (view, _, step) => stepJob(view, step),
  sideways: (view, _, direction) => stepSort(view, direction),
};

function JobsPane({ view, box }: PaneProps): ReactElement {
  const page = jobPage(view);
  if (page !== undefined && page.total > 0) return <ListedJobs view={view} box={box} page={page} />;
  return (
    <PaneFrame box={box} title="Jobs">
      {page === undefined ? (
        <Awaiting subject="the jobs" failure={view.answers.jobs?.failure} columns={box.columns} />
      ) : (
        <Paragraph as="dim" columns={box.columns}>
          {whyEmpty(view)}
        </Paragraph>
      )}
    </PaneFrame>
  );
}

function ListedJobs({ view, box, page }: PaneProps & { page: JobPage }): ReactElement {
  const rows = rowsOf(box);
  const narrow = isNarrow(box);
  const shown = shownJobs(view, page, rows.jobs);
  const jobs = sliceShown(page.jobs, shown).map((job) => liveJob(view, job));
  const sort = view.answers.jobs?.query.sort;
  const noted = selectedJob(view) ?? jobs.find(({ waiting }) => waiting !== null);
  const notes: StatList = [
    sort && { as: 'accent', value: `sorted by ${printable(sort.name, 24)}${sort.descending ? ', descending' : ''}` },
    ...(narrow || view.snapshot.samples.completed === 0 ? [] : rateStats(view)),
  ];
  return (
    <PaneFrame
      box={box}
      title="Jobs"
      notes={notes}
      shown={{ ...shown, first: page.offset + shown.first, total: page.total }}
    >
      <Stack height={box.rows - rows.note}>
        <Table
          columns={jobColumns(view, page, box.columns)}
          items={jobs}
          width={box.columns}
          gap={narrow ? 1 : 2}
          heading={rows.heading > 0}
          cursor={view.ui.focus === 'queue' ? jobs.findIndex(({ id }) => id === view.ui.job?.id) : -1}
          remark={({ state, waiting }) =>
            state === 'queued' ? <Styled as="dim">{narrow ? '' : printable(waiting ?? '')}</Styled> : null
          }
        />
      </Stack>
      {rows.note > 0 && noted && jobNote(noted) !== '' && (
        <Styled as="dim">{printable(`${noted.id}${noted.waiting ? ' waits' : ':'} ${jobNote(noted)}`)}</Styled>
      )}
    </PaneFrame>
  );
}

/** A narrow table has no room for what a job waits for or why it failed, so that stands beneath it. */
function rowsOf(size: Size): { heading: number; jobs: number; note: number } {
  const heading = Number(size.rows > 1);
  const note = Number(isNarrow(size) && size.rows > MIN_JOB_ROWS);
  return { heading, note, jobs: size.rows - heading - note };
}

function whyEmpty({ snapshot }: LoadedView): string {
  if (hasEnded(snapshot.state)) return 'No job was run.';
  return snapshot.warmup ? 'Warm-up jobs are not listed.' : 'No job has started yet.';
}
