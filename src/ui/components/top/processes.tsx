import type { ReactElement } from 'react';
import { gpuIdOf } from '../../../engine/protocol/gpu-id.js';
import { unreadableGpus } from '../../../engine/protocol/gpus.js';
import { formatGib, formatPercent, UNKNOWN } from '../../../engine/util/format.js';
import type { MachineView } from '../../state/machine.js';
import type { Height, PaneBox } from '../../state/pane.js';
import type { TopView } from '../../state/top.js';
import { cursorIn, itemsOf } from '../../state/top-cursor.js';
import { commandOf, ownerName, type ProcessRow, pidOn } from '../../state/top-processes.js';
import { printable } from '../../text/cells.js';
import { describeUnreadable } from '../../text/gpu-words.js';
import { formatAge, idList } from '../../text/numbers.js';
import { shownAround, sliceShown } from '../../text/scroll.js';
import { isNarrow } from '../../text/size.js';
import { wrapText } from '../../text/wrap.js';
import { Stack } from '../common/boxes.js';
import { PaneFrame } from '../common/pane-frame.js';
import { type Column, numberColumn, Table } from '../common/table.js';
import { type StatList, Styled } from '../common/text.js';
import { TextInput } from '../common/text-input.js';

const HIDDEN = 'Some processes cannot be seen from here, as in a container, so their owners are unknown.';
const GONE = 'Some processes have ended or are hidden from you, so their owners are unknown.';
/** The list keeps this many rows when it is shorter, so that the panes above it seldom move. */
const KEPT_ROWS = 6;

/** The height goes by all processes, so that typing a filter moves nothing. */
export function processesHeight({ machine, size }: TopView): Height {
  if (machine.gpus.length === 0) return { min: 0, preferred: 0, max: 0 };
  const count = machine.gpus.reduce((sum, { processes }) => sum + (processes?.length ?? 0), 0);
  const all = Math.max(KEPT_ROWS, count + 2 + remarkRows(machine, size.columns).length);
  return { min: 1, preferred: Math.min(all, Math.floor(size.rows / 3)), max: all };
}

export function ProcessesPane({ view, box }: { view: TopView; box: PaneBox }): ReactElement {
  const { machine, ui } = view;
  const rows = itemsOf(view).flatMap((item) => (item.pane === 'processes' ? item.process : []));
  const filtered = ui.filter !== '' || ui.onlyOwn;
  const listRows = box.rows - Number(ui.typing);
  const none = rows.length === 0 && filtered ? ['No process passes the filter.'] : [];
  const remarks = [...none, ...remarkRows(machine, box.columns)].slice(
    0,
    Math.max(0, listRows - Math.min(2, rows.length)),
  );
  const heading = rows.length > 0 && listRows - remarks.length > 2;
  const cursor = cursorIn(view, 'processes');
  const shown = shownAround(cursor, rows.length, listRows - remarks.length - Number(heading));
  const notes: StatList = [
    ui.filter !== '' && !ui.typing && { as: 'accent', value: `only "${printable(ui.filter, 20)}"` },
    ui.onlyOwn && { as: 'accent', value: 'only yours' },
    (ui.order.by !== 'GPU' || ui.order.reversed) && {
      as: 'accent',
      value: `sorted by ${ui.order.by}${ui.order.reversed ? ', reversed' : ''}`,
    },
    ...userTotals(rows),
  ];
  return (
    <PaneFrame
      box={box}
      title={rows.length > 0 ? `Processes: ${new Set(rows.map(pidOn)).size}` : 'Processes'}
      notes={notes}
      shown={shown}
    >
      {ui.typing && <TextInput label="filter" text={ui.filter} columns={box.columns} />}
      <Stack>
        <Styled as="dim">{remarks.join('\n')}</Styled>
      </Stack>
      <Table
        columns={processColumns(view)}
        items={sliceShown(rows, shown)}
        width={box.columns}
        gap={box.columns < 100 ? 1 : 2}
        heading={heading}
        cursor={cursor - shown.first}
      />
    </PaneFrame>
  );
}

/** The column that the list is sorted by is the last to be left out. */
export function processColumns({ ui, size, machine }: TopView): (Column<ProcessRow> | false)[] {
  const rank = (name: string, usual: number): number => (name === ui.order.by ? 1 : usual);
  const narrow = isNarrow(size);
  const ownerColumns = Math.floor(size.columns / 4);
  return [
    machine.nodes !== undefined && { title: 'node', width: 2, text: ({ host = '' }) => printable(host, ownerColumns) },
    { title: 'GPU', width: 2, align: 'right', text: ({ gpu_id }) => String(gpu_id) },
    { ...numberColumn('PID', rank('PID', 4), ({ pid }: ProcessRow) => pid, String), width: narrow ? 5 : 7 },
    {
      title: 'user',
      width: 4,
      rank: rank('user', 3),
      text: ({ user }) => user && printable(user, narrow ? 8 : 12),
      style: ({ detail }) => (detail?.own ? 'bold' : null),
    },
    numberColumn(size.columns < 100 ? 'GiB' : 'GPU GiB', 0, ({ memory_used_mb }) => memory_used_mb, formatGib),
    numberColumn('CPU', rank('CPU', 6), ({ detail }) => detail?.cpu_percent ?? null, formatPercent),
    numberColumn(
      size.columns < 100 ? 'RAM' : 'RAM GiB',
      rank('RAM', 7),
      ({ detail }) => detail?.memory_rss_mb ?? null,
      formatGib,
    ),
    numberColumn('age', rank('age', 5), ({ detail }) => detail?.age_s ?? null, formatAge),
    {
      title: 'state',
      width: 1,
      rank: 2,
      text: ({ detail }) => (detail?.state === 'T' ? 'paused' : ''),
      style: () => 'warning',
    },
    {
      title: 'owner',
      width: 5,
      rank: 8,
      text: (row) => shortened(ownerName(row), ownerColumns),
      style: ({ owner }) => (owner ? 'accent' : 'dim'),
    },
    {
      title: 'command',
      width: narrow ? 12 : 16,
      maxWidth: Infinity,
      text: (row) =>
        narrow && row.owner
          ? shortened(ownerName(row), size.columns - 26)
          : printable(withoutFolder(commandOf(row) ?? UNKNOWN), size.columns),
      style: ({ owner }) => (narrow && owner ? 'accent' : null),
    },
  ];
}

/** A long session's name gives way, and never its worker's. */
function shortened(words: string, columns: number): string {
  const [, session = '', worker = ''] = /^(.*?)( w\d+)?$/s.exec(words) ?? [];
  return printable(session, Math.max(8, columns - worker.length)) + worker;
}

/** A long path to the program would push its arguments out of sight. The details have it. */
function withoutFolder(command: string): string {
  return command.replace(/^\/\S*\//, '');
}

function remarkRows({ gpus, sampler, inContainer }: MachineView, columns: number): string[] {
  const lost = unreadableGpus(sampler);
  const processes = gpus.flatMap((gpu) => gpu.processes ?? []);
  const unlisted = gpus.flatMap((gpu) => (gpu.processes === null && !lost.includes(gpuIdOf(gpu)) ? gpuIdOf(gpu) : []));
  const remarks = [
    lost.length > 0 && `${describeUnreadable(sampler)}, so what runs there is unknown.`,
    unlisted.length > 0 &&
      (sampler.state === 'ok'
        ? `The driver does not say what runs on GPU ${idList(unlisted)}.`
        : 'Unknown while the readings are stale.'),
    unlisted.length + lost.length + processes.length === 0 && 'No process is on a GPU.',
    processes.some(({ user, command }) => user === null && command === null) && (inContainer ? HIDDEN : GONE),
  ];
  return remarks.flatMap((text) => (text ? wrapText(text, columns) : []));
}

/** Totals each user's GPU memory, largest first. A total with an unknown part is unknown. */
function userTotals(rows: ProcessRow[]): StatList {
  const totals = new Map<string, number | null>();
  for (const { user, memory_used_mb: usedMb } of rows) {
    if (user === null) continue;
    const sumMb = totals.get(user);
    totals.set(user, sumMb === null || usedMb === null ? null : (sumMb ?? 0) + usedMb);
  }
  return [...totals]
    .sort(([, a], [, b]) => (b ?? 0) - (a ?? 0))
    .map(([user, usedMb]) => ({ value: `${printable(user, 16)} ${formatGib(usedMb)}`, unit: ' GiB' }));
}
