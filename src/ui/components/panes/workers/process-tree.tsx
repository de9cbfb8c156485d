import type { ReactElement } from 'react';
import type { TreeProcess } from '../../../../engine/protocol/inspect.js';
import { formatMemory } from '../../../../engine/util/format.js';
import { printable } from '../../../text/cells.js';
import { processState } from '../../../text/gpu-words.js';
import { type Column, numberColumn, Table } from '../../common/table.js';

const COLUMNS: Column<TreeProcess>[] = [
  { title: 'PID', width: 7, align: 'right', text: ({ pid }) => String(pid), style: () => 'dim' },
  { title: 'name', width: 12, maxWidth: 40, text: ({ name }) => name },
  { ...numberColumn('memory', 1, ({ memory_rss_mb }) => memory_rss_mb, formatMemory), width: 8 },
  {
    title: 'state',
    width: 8,
    rank: 2,
    text: ({ state }) => processState(state),
    style: ({ state }) => (state === 'T' ? 'warning' : 'dim'),
  },
];

export function ProcessTree({ processes, width }: { processes: TreeProcess[]; width: number }): ReactElement {
  // Whether the ancestor at each depth has another child still to come.
  const open: boolean[] = [];
  const items = processes.map((each, index) => {
    const { depth, name } = each;
    open[depth] = processes.slice(index + 1).find((later) => later.depth <= depth)?.depth === depth;
    const trunk = open.slice(1, depth).map((more) => (more ? '│ ' : '  '));
    const branch = depth === 0 ? '' : `${trunk.join('')}${open[depth] ? '├ ' : '└ '}`;
    return { ...each, name: branch + printable(name) };
  });
  return <Table columns={COLUMNS} items={items} width={width} gap={1} />;
}
