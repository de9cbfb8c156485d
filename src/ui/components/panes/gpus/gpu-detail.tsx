import type { ReactElement } from 'react';
import { gpuIdOf } from '../../../../engine/protocol/gpu-id.js';
import type { GpuProcess, GpuStatus } from '../../../../engine/protocol/gpus.js';
import { hasEnded } from '../../../../engine/protocol/snapshot.js';
import { formatGib, UNKNOWN } from '../../../../engine/util/format.js';
import type { Detail, DetailProps } from '../../../state/pane.js';
import { printable } from '../../../text/cells.js';
import { ROLE_NAMES } from '../../../text/gpu-words.js';
import { Awaiting } from '../../common/awaiting.js';
import { Flow, Section, Stack } from '../../common/boxes.js';
import { gpuNotes } from '../../common/gpu-table.js';
import { PaneFrame, ScrollPane } from '../../common/pane-frame.js';
import { gpuStats, nodeStats } from '../../common/stats.js';
import { type Column, Table } from '../../common/table.js';
import { Paragraph, Stats, Styled } from '../../common/text.js';
import { gpuCharts } from '../charts/chart-list.js';
import { ChartStack, historyQuery } from '../charts/chart-stack.js';

const CHART_ROWS = 12;

const PROCESS_COLUMNS: Column<GpuProcess>[] = [
  {
    title: 'owner',
    width: 7,
    text: ({ worker, role, user }) => worker ?? (role ? ROLE_NAMES[role] : printable(user ?? 'unknown', 12)),
    style: ({ worker, role, user }) => (worker ? 'accent' : role || user === null ? 'dim' : 'warning'),
  },
  { title: 'GiB', width: 4, align: 'right', text: (each) => formatGib(each.memory_used_mb) },
  { title: 'PID', width: 7, rank: 1, align: 'right', text: ({ pid }) => String(pid), style: () => 'dim' },
  { title: 'command', width: 16, maxWidth: Infinity, text: ({ command }) => command && printable(command) },
];

export const gpuDetail: Detail = { Component: GpuDetail, queries: (_, columns) => [historyQuery(columns)] };

function GpuDetail({ view, box, scroll }: DetailProps): ReactElement {
  const { gpus, sampler, workers, state, hosts } = view.snapshot;
  const gpu = gpus[view.ui.gpu];
  if (gpu === undefined) return <PaneFrame box={box} title="GPU" empty="There is no GPU." />;
  const given = workers.filter((worker) => worker.gpus.includes(gpuIdOf(gpu))).map(({ id }) => id);
  const history = view.answers.history?.answer;
  return (
    <ScrollPane
      box={box}
      title={`GPU ${gpuIdOf(gpu)}`}
      notes={[...nodeStats(hosts?.filter(({ host }) => host === gpu.host)), ...gpuNotes([gpu], sampler)]}
      scroll={scroll}
    >
      <Flow>
        <Stats
          of={[
            { as: 'bold', value: printable(gpu.name ?? UNKNOWN) },
            { label: 'given to ', value: given.join(' ') || 'no worker' },
          ]}
        />
      </Flow>
      <Flow>
        <Stats of={gpuStats(gpu)} />
      </Flow>
      {!hasEnded(state) && (
        <Section title="Processes">
          <Processes processes={gpu.processes} columns={box.columns} />
        </Section>
      )}
      <Stack marginTop={1}>
        {history ? (
          <ChartStack
            history={{
              ...history,
              marks: history.marks.filter(({ worker }) => worker === null || given.includes(worker)),
            }}
            charts={gpuCharts(
              history.gpus.filter((each) => gpuIdOf(each) === gpuIdOf(gpu)),
              gpus,
            )}
            ended={hasEnded(state)}
            cursorS={null}
            columns={box.columns}
            rows={CHART_ROWS}
          />
        ) : (
          <Awaiting subject="the history" failure={view.answers.history?.failure} columns={box.columns} />
        )}
      </Stack>
    </ScrollPane>
  );
}

function Processes({ processes, columns }: Pick<GpuStatus, 'processes'> & { columns: number }): ReactElement {
  if (processes === null)
    return (
      <Paragraph as="dim" columns={columns}>
        The driver does not list its processes.
      </Paragraph>
    );
  if (processes.length === 0) return <Styled as="dim">No process.</Styled>;
  const items = processes.toSorted((a, b) => (b.memory_used_mb ?? 0) - (a.memory_used_mb ?? 0) || a.pid - b.pid);
  return <Table columns={PROCESS_COLUMNS} items={items} width={columns} heading />;
}
