import type { ReactElement } from 'react';
import type { WorkerDetail as Details } from '../../../../engine/protocol/inspect.js';
import { hasEnded, type WorkerView } from '../../../../engine/protocol/snapshot.js';
import { formatClock, formatGib, formatPercent, pluralize, UNKNOWN } from '../../../../engine/util/format.js';
import { usesGpu } from '../../../state/cursor.js';
import type { Detail, DetailProps } from '../../../state/pane.js';
import { type LoadedView, runsJobs, sampleNoun, selectedWorker } from '../../../state/view.js';
import { printable } from '../../../text/cells.js';
import { otherUsers } from '../../../text/gpu-words.js';
import { idList } from '../../../text/numbers.js';
import { Awaiting } from '../../common/awaiting.js';
import { besideLabel, Flow, Labelled, Section, Stack } from '../../common/boxes.js';
import { PaneFrame, ScrollPane } from '../../common/pane-frame.js';
import { countStat, metricStats } from '../../common/stats.js';
import { Paragraph, type StatList, Stats, Styled } from '../../common/text.js';
import { MetricChart, metricColumns } from './metric-chart.js';
import { ProcessTree } from './process-tree.js';
import { WORKER_STATES } from './worker-table.js';

export const workerDetail: Detail = {
  Component: WorkerDetail,
  queries(view, columns) {
    const id = selectedWorker(view)?.id;
    return id === undefined
      ? []
      : [{ query: { about: 'worker', id, points: 2 * metricColumns(columns) }, everyMs: 1000 }];
  },
};

function WorkerDetail({ view, box, scroll }: DetailProps): ReactElement {
  const worker = selectedWorker(view);
  if (worker === undefined) return <PaneFrame box={box} title="Worker" empty="No workers yet." />;
  const answered = view.answers.worker?.query.id === worker.id ? view.answers.worker : undefined;
  const state = hasEnded(view.snapshot.state)
    ? ({ as: 'dim', value: 'ended' } as const)
    : { as: WORKER_STATES[worker.state].style, value: worker.state };
  return (
    <ScrollPane box={box} title={`Worker ${worker.id}`} notes={[state]} scroll={scroll}>
      {Object.entries(factsOf(view, worker)).map(
        ([label, stats]) =>
          stats.some(Boolean) && (
            <Labelled key={label} label={label}>
              <Stats of={stats} />
            </Labelled>
          ),
      )}
      {answered?.answer ? (
        <WorkerHistory worker={worker} details={answered.answer} columns={box.columns} />
      ) : (
        <Awaiting subject="the worker" failure={answered?.failure} columns={box.columns} />
      )}
    </ScrollPane>
  );
}

function factsOf(view: LoadedView, worker: WorkerView): Record<string, StatList> {
  const { pid, uptime_s, url, gpus, server, cpu_percent, memory_rss_mb, gpu_memory_mb } = worker;
  const others = otherUsers(view.snapshot.gpus.filter((gpu) => usesGpu(worker, gpu)));
  return {
    process: [
      pid !== null && { label: 'PID ', value: String(pid) },
      pid !== null && { label: 'up ', value: formatClock(uptime_s) },
      cpu_percent !== null && { value: formatPercent(cpu_percent).padStart(4), unit: ' CPU' },
      memory_rss_mb !== null && { value: formatGib(memory_rss_mb), unit: ' GiB RAM' },
      gpu_memory_mb !== null && { value: formatGib(gpu_memory_mb), unit: ' GiB on GPU' },
    ],
    node: (worker.hosts ?? [worker.host]).map((host) => host !== undefined && { value: printable(host) }),
    address: [url !== null && { value: printable(url) }],
    GPUs: [
      gpus.length > 0 && { value: idList(gpus) },
      others !== '' && { as: 'warning', value: `shared with ${others}` },
    ],
    [`${sampleNoun(view)}s`]: [
      countStat(worker.in_flight, runsJobs(view) ? 'running' : 'in flight'),
      countStat(worker.completed, 'done'),
      countStat(worker.failed, 'failed'),
    ],
    server: server
      ? [
          countStat(server.waiting, 'waiting'),
          countStat(server.running, 'running'),
          { value: formatPercent(server.kv_cache_percent), unit: ' of the KV cache' },
          { as: 'dim', value: `from ${server.source}` },
        ]
      : [],
  };
}

function WorkerHistory({
  worker,
  details,
  columns,
}: {
  worker: WorkerView;
  details: Details;
  columns: number;
}): ReactElement {
  const { command, downs, metrics, processes } = details;
  if (worker.remote)
    return (
      <Stack marginTop={1}>
        <Paragraph as="dim" columns={columns}>
          benchtop did not start this server, so it has no further details.
        </Paragraph>
      </Stack>
    );
  const uncharted = Object.entries(worker.metrics).filter(([name]) => !metrics.some((each) => each.name === name));
  return (
    <>
      <Section title="Command">
        <Paragraph columns={columns}>{command ?? UNKNOWN}</Paragraph>
      </Section>
      {processes.length > 0 && (
        <Section title="Processes">
          <ProcessTree processes={processes} width={columns} />
        </Section>
      )}
      <Section
        title="Restarts"
        note={downs.length > 0 ? `${pluralize(worker.restarts, 'restart')}; each time it went down:` : ''}
      >
        {downs.length === 0 && <Styled as="dim">It has never gone down.</Styled>}
        {downs.toReversed().map(({ at_s, note }, index) => (
          <Labelled key={index} label={`at ${formatClock(at_s)}`}>
            <Paragraph as="warning" columns={besideLabel(columns)}>
              {note}
            </Paragraph>
          </Labelled>
        ))}
      </Section>
      {metrics.length + uncharted.length > 0 && (
        <Section
          title="Metrics"
          note={worker.metrics_job === undefined ? 'over the session' : `of job ${worker.metrics_job}`}
        >
          {metrics.map(({ name, values }) => (
            <MetricChart key={name} name={name} latest={worker.metrics[name]} track={values} columns={columns} />
          ))}
          <Flow>
            <Stats of={metricStats(Object.fromEntries(uncharted))} />
          </Flow>
        </Section>
      )}
    </>
  );
}
