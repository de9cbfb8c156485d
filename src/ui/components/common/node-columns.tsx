import type { GpuStatus } from '../../../engine/protocol/gpus.js';
import { formatGib, formatPercent, UNKNOWN } from '../../../engine/util/format.js';
import { meanOf, totalOf } from '../../../engine/util/nullable-math.js';
import { printable } from '../../text/cells.js';
import { NODE_STYLES } from '../../text/node-words.js';
import type { Phrase, Style } from '../../text/style.js';
import { MAX_HOST_COLUMNS, MIN_CELLS_COLUMNS, type NodeGpus } from './node-grid.js';
import { levelGlyph } from './sparkline.js';
import { type Column, numberColumn } from './table.js';
import { Phrases } from './text.js';

const PERCENT_COLUMNS = 5;
/** A row with this much room beside its GPUs' percentages shows them in place of blocks. */
const FIGURE_COLUMNS = 56;

/** Returns the columns of a node's row, which has a cell for the utilization of each of its GPUs. */
export function nodeColumns(
  nodes: readonly NodeGpus[],
  width: number,
  style: Style,
  selected: GpuStatus | undefined,
): Column<NodeGpus>[] {
  const most = Math.max(...nodes.map(({ gpus }) => gpus.length));
  const inPercent = width >= most * PERCENT_COLUMNS + FIGURE_COLUMNS;
  // The last figures of a node that is not up would pass for current ones.
  const figure: typeof numberColumn<NodeGpus> = (title, rank, read, format) =>
    numberColumn(title, rank, (node) => ((node.status?.state ?? 'up') === 'up' ? read(node) : null), format);
  const cellOf = (gpu: GpuStatus): Phrase => {
    const load = gpu.util_percent;
    const glyph = load === null ? UNKNOWN : levelGlyph(load / 100);
    const plain = gpu.throttle_reasons?.length ? 'warning' : load === null ? 'dim' : style;
    return {
      text: inPercent ? formatPercent(load).padStart(PERCENT_COLUMNS) : glyph,
      style: gpu === selected ? 'inverse' : plain,
    };
  };
  const cellsOfNode = ({ status, gpus }: NodeGpus, cells: number): Phrase[] => {
    if (status && status.state !== 'up')
      return [{ text: status.state.toUpperCase().padEnd(cells), style: NODE_STYLES[status.state] }];
    return [...gpus.map(cellOf), { text: ' '.repeat(cells - gpus.length * (inPercent ? PERCENT_COLUMNS : 1)), style }];
  };
  const names = new Map(nodes.map(({ host }) => [host, printable(host, MAX_HOST_COLUMNS)]));
  return [
    {
      title: 'node',
      width: Math.max(...[...names.values()].map(({ length }) => length)),
      text: ({ host }) => names.get(host) ?? null,
      style: ({ status }) => NODE_STYLES[status?.state ?? 'up'],
    },
    {
      title: 'state',
      rank: 6,
      width: 2,
      text: ({ status }) => (status?.state === 'up' ? 'up' : ''),
      style: () => 'dim',
    },
    {
      title: 'GPUs',
      width: Math.max(MIN_CELLS_COLUMNS, most * (inPercent ? PERCENT_COLUMNS : 1)),
      draw: (node, cells) => <Phrases of={cellsOfNode(node, cells)} />,
    },
    {
      ...figure('load', 1, ({ gpus }) => meanOf(gpus.map((gpu) => gpu.util_percent)), formatPercent),
      label: inPercent ? 'mean ' : '',
    },
    { ...figure('memory', 2, ({ gpus }) => totalOf(gpus.map((gpu) => gpu.memory_used_mb)), formatGib), unit: ' GiB' },
    {
      ...figure('capacity', 4, ({ gpus }) => totalOf(gpus.map((gpu) => gpu.memory_total_mb)), formatGib),
      label: 'of ',
    },
    { ...figure('CPU', 3, ({ status }) => status?.cpu_percent ?? null, formatPercent), unit: ' CPU' },
    { ...figure('RAM', 5, ({ status }) => status?.memory_rss_mb ?? null, formatGib), unit: ' GiB RAM' },
  ];
}
