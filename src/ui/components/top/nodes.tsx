import type { ReactElement } from 'react';
import type { GpuStatus } from '../../../engine/protocol/gpus.js';
import { formatGib, formatPercent, pluralize } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import type { NodeView } from '../../state/machine.js';
import type { Height, PaneBox } from '../../state/pane.js';
import type { TopView } from '../../state/top.js';
import { printable } from '../../text/cells.js';
import { shownAround } from '../../text/scroll.js';
import { wrapText } from '../../text/wrap.js';
import { Spread, Stack } from '../common/boxes.js';
import { PaneFrame } from '../common/pane-frame.js';
import { type Column, Table } from '../common/table.js';
import { Stats, Styled } from '../common/text.js';

const PREFERRED_ROWS = 6;
/** With more GPUs than this, their table needs the rows, and it shows CPU and memory once it has a row for each node. */
const MANY_GPUS = 16;
const LONGEST_CAUSE = 400;

const COLUMNS: Column<NodeView>[] = [
  { title: 'node', width: 2, text: ({ host }) => printable(host) },
  {
    title: 'CPU',
    label: 'CPU ',
    width: 4,
    align: 'right',
    text: ({ hostUse }) => formatPercent(hostUse?.cpu_percent ?? null),
  },
  {
    title: 'RAM',
    label: 'RAM ',
    unit: ' GiB',
    width: 9,
    rank: 1,
    align: 'right',
    text: ({ hostUse }) => hostUse && `${formatGib(hostUse.memory_rss_mb)}/${formatGib(hostUse.memory_total_mb)}`,
  },
];

/** The first row of the screen, when `top` watches nodes. */
export function NodesRow({ nodes, gpus }: { nodes: NodeView[]; gpus: GpuStatus[] }): ReactElement {
  const up = nodes.filter(isUp).length;
  const unused = gpus.filter(({ processes }) => processes?.every(({ role }) => role !== undefined)).length;
  return (
    <Spread
      right={<Stats of={[{ value: pluralize(gpus.length, 'GPU') }, { value: String(unused), unit: ' unused' }]} />}
    >
      <Styled as={up < nodes.length ? 'warning' : 'bold'}>{`${up} of ${pluralize(nodes.length, 'node')} up`}</Styled>
    </Spread>
  );
}

/** A node in trouble always gets a place. The others get one only if there is room for all of them. */
export function nodesHeight({ machine: { nodes = [], gpus }, size }: TopView): Height {
  const troubles = troubleRows(nodes, size.columns).length;
  const max = troubles + (gpus.length > MANY_GPUS ? 0 : nodes.filter(isUp).length);
  if (troubles === 0) return { min: max, preferred: max, max, optional: true };
  return {
    min: 1,
    preferred: Math.min(troubles, PREFERRED_ROWS),
    max,
    fills: (rows) => (rows < max ? Math.min(rows, troubles) : rows),
  };
}

/** Says what is wrong with which node, above the CPU and memory of those that are up. */
export function NodesPane({ view, box }: { view: TopView; box: PaneBox }): ReactElement {
  const { nodes = [] } = view.machine;
  const troubles = troubleRows(nodes, box.columns);
  const up = nodes.filter(isUp);
  const hasTable = troubles.length + up.length <= box.rows;
  return (
    <PaneFrame box={box} title="Nodes" shown={hasTable ? undefined : shownAround(0, troubles.length, box.rows)}>
      <Stack>
        <Styled as="warning">{troubles.join('\n')}</Styled>
      </Stack>
      {hasTable && <Table columns={COLUMNS} items={up} width={box.columns} cursor={-1} />}
    </PaneFrame>
  );
}

function isUp({ state }: NodeView): boolean {
  return state === 'up';
}

/** Nodes with the same trouble share their rows. */
function troubleRows(nodes: NodeView[], columns: number): string[] {
  const hostsByTrouble = new Map<string, string[]>();
  for (const node of nodes) {
    const trouble = troubleOf(node);
    if (trouble !== null) hostsByTrouble.set(trouble, [...(hostsByTrouble.get(trouble) ?? []), node.host]);
  }
  return [...hostsByTrouble].flatMap(([trouble, hosts]) =>
    wrapText(`${hosts.join(', ')} ${oneLine(trouble, LONGEST_CAUSE)}`, columns),
  );
}

function troubleOf({ state, cause, sampler }: NodeView): string | null {
  if (state === 'connecting') return 'connecting…';
  if (state === 'silent') return 'silent: no answer for a few seconds';
  if (state !== 'up') return `${state}: ${cause}`;
  return 'reason' in sampler ? `without GPU readings: ${sampler.reason}` : null;
}
