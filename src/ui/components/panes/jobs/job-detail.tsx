import type { ReactElement } from 'react';
import type { AttemptDetail } from '../../../../engine/protocol/inspect.js';
import type { Job } from '../../../../engine/protocol/jobs.js';
import { hasEnded } from '../../../../engine/protocol/snapshot.js';
import { formatMemory, formatPercent } from '../../../../engine/util/format.js';
import { selectedJob } from '../../../state/job-list.js';
import type { Detail, DetailProps } from '../../../state/pane.js';
import { printable } from '../../../text/cells.js';
import { describeJob, jobState, jobTime } from '../../../text/job-words.js';
import { idList } from '../../../text/numbers.js';
import { Awaiting } from '../../common/awaiting.js';
import { Flow, Section } from '../../common/boxes.js';
import { PaneFrame, ScrollPane } from '../../common/pane-frame.js';
import { fact, metricStats } from '../../common/stats.js';
import { Paragraph, type StatList, Stats, Styled } from '../../common/text.js';
import { JobChart } from '../charts/job-chart.js';
import { TextSection } from '../queue/sample-detail.js';
import { timeOfDay } from '../queue/timeline.js';

const CHART_ROWS = 6;
const PARAMS_LENGTH = 4000;

export const jobDetail: Detail = {
  Component: JobDetail,
  queries: ({ ui: { job } }, columns) =>
    job === null
      ? []
      : [
          { query: { about: 'sample', id: job.id }, everyMs: 1000 },
          { query: { about: 'curves', ids: [job.id], points: columns }, everyMs: 1000 },
        ],
};

function JobDetail({ view, box, scroll }: DetailProps): ReactElement {
  const job = selectedJob(view);
  if (job === undefined) return <PaneFrame box={box} title="Job" empty="No job is selected." />;
  const { columns } = box;
  const answered = view.answers.sample?.query.id === job.id ? view.answers.sample : undefined;
  const attempts = answered?.answer?.attempts ?? [];
  const waits = job.state === 'queued';
  const earlier = waits ? attempts : attempts.slice(0, -1);
  const curves = view.answers.curves?.answer?.find(({ id }) => id === job.id);
  const charted = curves?.metrics.filter(({ points }) => points.length > 1) ?? [];
  const { text, style } = jobState(job, hasEnded(view.snapshot.state));
  return (
    <ScrollPane box={box} title={`Job ${job.id}`} notes={[{ as: style, value: printable(text) }]} scroll={scroll}>
      <Paragraph as="bold" columns={columns}>
        {describeJob(job).slice(0, PARAMS_LENGTH)}
      </Paragraph>
      {job.waiting !== null && <Paragraph columns={columns}>{`It is waiting ${job.waiting}.`}</Paragraph>}
      <Flow>
        <Stats of={waits ? [] : factsOf(job, attempts.at(-1))} />
      </Flow>
      {answered?.answer === undefined && <Awaiting subject="the job" failure={answered?.failure} columns={columns} />}
      {job.error && (
        <Section title="Error">
          <Paragraph as="bad" columns={columns}>{`${job.error.kind}: ${job.error.message}`}</Paragraph>
        </Section>
      )}
      {earlier.length > 0 && (
        <Section title="Earlier attempts">
          {earlier.map(({ attempt, worker, error, planned_at }) => (
            <Styled key={attempt}>
              <Styled as="dim">{`attempt ${attempt} at ${timeOfDay(planned_at)} on ${worker} `}</Styled>
              {error && printable(`${error.kind}: ${error.message}`)}
            </Styled>
          ))}
        </Section>
      )}
      {Object.keys(job.metrics).length > 0 && (
        <Section title="Metrics">
          <Flow>
            <Stats of={metricStats(job.metrics)} />
          </Flow>
          {charted.map(({ name, points }) => (
            <JobChart
              key={name}
              name={name}
              lines={[{ label: '', style: 'accent', points }]}
              columns={columns}
              rows={CHART_ROWS}
            />
          ))}
        </Section>
      )}
      {!waits && answered?.answer && <TextSection title="Output" text={answered.answer.output} columns={columns} />}
    </ScrollPane>
  );
}

function factsOf(job: Job, last: AttemptDetail | undefined): StatList {
  return [
    fact('node', job.host),
    job.gpus.length > 0 && fact('GPU', idList(job.gpus)),
    fact('worker', job.worker),
    last && job.worker !== null && fact('started', timeOfDay(last.planned_at + (last.sent_ms ?? 0))),
    fact('time', jobTime(job)),
    job.progress_percent !== null && fact('progress', formatPercent(job.progress_percent)),
    job.attempts > 1 && fact('attempt', job.attempts),
    fact('exit code', last?.exit_code),
    job.peak_gpu_memory_mb !== null && fact('peak GPU memory', formatMemory(job.peak_gpu_memory_mb)),
    last?.disturbed && { as: 'warning', value: 'disturbed by a pause' },
    fact('log', last?.log),
  ];
}
