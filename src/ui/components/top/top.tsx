import type { ReactElement } from 'react';
import type { Hint, KeyHelp } from '../../state/binding.js';
import type { MachineView } from '../../state/machine.js';
import type { PaneBox } from '../../state/pane.js';
import type { TopLayout, TopView } from '../../state/top.js';
import { cursorIn, selectedItem } from '../../state/top-cursor.js';
import { printable } from '../../text/cells.js';
import { shownAround, sliceShown } from '../../text/scroll.js';
import { isNarrow } from '../../text/size.js';
import { Spread, Stack } from '../common/boxes.js';
import { GpuTable, gpuGrid, gpuNotes, NoGpus } from '../common/gpu-table.js';
import { Help } from '../common/help.js';
import { Footer } from '../common/keys.js';
import { PaneFrame } from '../common/pane-frame.js';
import { StatusArea } from '../common/prompt.js';
import { sessionColumns } from '../common/session-columns.js';
import { hostStats } from '../common/stats.js';
import { Table } from '../common/table.js';
import { Stats, Styled } from '../common/text.js';
import { Details } from './details.js';
import { HistoryPane } from './history.js';
import { NodesPane, NodesRow } from './nodes.js';
import { ProcessesPane } from './processes.js';

interface TopProps {
  view: TopView;
  layout: TopLayout;
  bindings: readonly KeyHelp[];
  hints: Hint[];
  /** Is told the height of the open help or details. */
  onMeasure(rows: number): void;
}

interface ListProps {
  view: TopView;
  box: PaneBox;
  /** The history has a pane of its own. */
  charted?: boolean;
}

const PANES = {
  sessions: SessionsPane,
  nodes: NodesPane,
  gpus: GpusPane,
  history: HistoryPane,
  processes: ProcessesPane,
};

/** The whole screen of `top`. It is one row shorter than the terminal. */
export function Top({ view, layout, bindings, hints, onMeasure }: TopProps): ReactElement {
  const {
    size: { columns, rows },
    ui,
    ascii,
    notice,
  } = view;
  const { bodyRows, statusRows, panes } = layout;
  const whole = {
    box: { columns, rows: bodyRows - 1, focused: true },
    scroll: { top: ui.overlay?.top ?? 0, onMeasure },
  };
  const focus = selectedItem(view)?.pane;
  return (
    <Stack width={columns} overflowX="hidden">
      {rows - 1 > statusRows && <HostRow machine={view.machine} />}
      <Stack height={bodyRows} display={bodyRows > 0 ? 'flex' : 'none'}>
        {ui.overlay?.kind === 'help' && <Help bindings={bindings} ascii={ascii} {...whole} />}
        {ui.overlay?.kind === 'details' && <Details view={view} {...whole} />}
        {ui.overlay === null &&
          Object.entries(PANES).map(([name, Pane]) => {
            const height = panes.get(name as keyof typeof PANES);
            return (
              height !== undefined && (
                <Pane
                  key={name}
                  view={view}
                  box={{ columns, rows: height, focused: name === focus }}
                  charted={panes.has('history')}
                />
              )
            );
          })}
      </Stack>
      <StatusArea
        rows={statusRows}
        notices={notice ? [notice] : []}
        prompt={ui.question}
        columns={columns}
        ascii={ascii}
        footer={<Footer hints={hints} columns={columns} ascii={ascii} />}
      />
    </Stack>
  );
}

/** One reading as a page of any length, for `top --once`. */
export function TopPage({ view }: { view: TopView }): ReactElement {
  const { machine, size } = view;
  const box = { columns: size.columns, rows: Infinity, focused: false };
  return (
    <Stack width={size.columns}>
      <HostRow machine={machine} />
      {machine.sessions.length > 0 && <SessionsPane view={view} box={box} />}
      {machine.nodes && <NodesPane view={view} box={box} />}
      <GpusPane view={view} box={box} />
      {machine.gpus.length > 0 && <ProcessesPane view={view} box={box} />}
    </Stack>
  );
}

function HostRow({ machine: { host, hostUse, sessions, nodes, gpus } }: { machine: MachineView }): ReactElement {
  if (nodes !== undefined) return <NodesRow nodes={nodes} gpus={gpus} />;
  return (
    <Spread right={<Stats of={hostStats(hostUse)} />}>
      <Styled as="bold">{printable(host)}</Styled>
      {sessions.length === 0 && <Styled as="dim">no live session</Styled>}
    </Spread>
  );
}

function SessionsPane({ view, box }: ListProps): ReactElement {
  const { sessions } = view.machine;
  const cursor = cursorIn(view, 'sessions');
  const shown = shownAround(cursor, sessions.length, box.rows);
  const items = sliceShown(sessions, shown);
  return (
    <PaneFrame box={box} title="Sessions" notes={[{ as: 'dim', value: `${sessions.length} live` }]} shown={shown}>
      <Table
        columns={sessionColumns(items, box.columns)}
        items={items}
        width={box.columns}
        gap={isNarrow(box) ? 1 : 2}
        cursor={cursor - shown.first}
      />
    </PaneFrame>
  );
}

function GpusPane({ view, box, charted }: ListProps): ReactElement {
  const { gpus, hosts, sampler, history } = view.machine;
  if (gpus.length === 0) return <NoGpus box={box} sampler={sampler} />;
  const cursor = cursorIn(view, 'gpus');
  const grid = gpuGrid(view.machine, cursor, box);
  return (
    <PaneFrame box={box} title="GPUs" notes={gpuNotes(gpus, sampler, grid)} shown={grid.shown}>
      <GpuTable
        gpus={gpus}
        hosts={hosts}
        sampler={sampler}
        grid={grid}
        cursor={cursor}
        history={charted ? null : history}
      />
    </PaneFrame>
  );
}
