import type { ReactElement } from 'react';
import type { ConfigPoint } from '../../../../engine/protocol/report.js';
import type { GridView } from '../../../../engine/protocol/snapshot.js';
import { formatFixed, formatLatency } from '../../../../engine/util/format.js';
import {
  configState,
  describeParams,
  formatCost,
  formatRankValue,
  mainCost,
  rankTitle,
  unitOf,
} from '../../../../engine/wording/config.js';
import { printable } from '../../../text/cells.js';
import { isNarrow } from '../../../text/size.js';
import type { Style } from '../../../text/style.js';
import { type Column, numberColumn, Table } from '../../common/table.js';
import { loadLabel } from '../stages/stage-figures.js';

const PARAMS_LENGTH = 60;
/** In a narrow pane, the other columns that are always shown take this width. */
const BESIDE_PARAMS_COLUMNS = 14;

interface ConfigTableProps {
  grid: GridView;
  configs: ConfigPoint[];
  /** The configuration that is being measured now. */
  running: number | null;
  width: number;
  heading: boolean;
}

export function ConfigTable({ grid, configs, running, width, heading }: ConfigTableProps): ReactElement {
  const { ranked_by: metric } = grid;
  const unit = unitOf(grid.configs);
  const narrow = isNarrow({ columns: width });
  const title = rankTitle(metric, unit).replace(' per ', '/');
  const paramsLength = Math.max(
    4,
    Math.min(PARAMS_LENGTH, width - BESIDE_PARAMS_COLUMNS - (narrow ? 0 : title.length)),
  );
  const namesFit = !narrow || configs.every(({ params }) => describeParams(params).length <= paramsLength);
  const styleOf = ({ config, outcome, result }: ConfigPoint): Style | null => {
    if (config === running) return 'accent';
    return outcome === 'failed' || result?.met === false ? 'bad' : outcome === 'completed' ? null : 'dim';
  };
  const columns: (Column<ConfigPoint> | false)[] = [
    {
      title: narrow ? '' : 'rank',
      width: 1,
      align: 'right',
      text: ({ rank }) => String(rank ?? ''),
      style: () => 'bold',
    },
    !narrow && {
      ...numberColumn(
        'config',
        2,
        ({ config }) => config,
        (config) => `#${config}`,
      ),
      style: () => 'dim',
    },
    {
      title: '',
      width: 4,
      text: ({ params }) =>
        printable(namesFit ? describeParams(params) : Object.values(params).join(', '), paramsLength),
      style: (each) => (each.rank === 1 ? 'bold' : styleOf(each)),
    },
    {
      title: narrow ? 'value' : title,
      width: 7,
      align: 'right',
      text: ({ result }) => (result ? formatRankValue(metric, result.value) : ''),
    },
    {
      title: 'state',
      width: 10,
      rank: 1,
      text: (each) => (each.config === running ? 'running' : configState(each)),
      style: styleOf,
    },
    { title: 'load', width: 4, rank: 3, align: 'right', text: ({ result }) => result && loadLabel(result.load) },
    numberColumn('tok/s/user', 5, ({ result }) => result?.efficiency.output_tokens_per_s_per_user ?? null, formatFixed),
    numberColumn(
      `tok/s/${unit}`,
      6,
      ({ result }) => result?.efficiency.output_tokens_per_s_per_gpu ?? null,
      formatFixed,
    ),
    numberColumn('cost/1M', 4, ({ result }) => mainCost(result?.efficiency), formatCost),
    numberColumn(
      'start-up',
      7,
      ({ ready_s }) => ready_s,
      (seconds) => formatLatency(1000 * seconds),
    ),
  ];
  return <Table columns={columns} items={configs} width={width} gap={narrow ? 1 : 2} heading={heading} />;
}
