import { memo, type ReactElement } from 'react';
import { type GpuId, gpuIdOf } from '../../../engine/protocol/gpu-id.js';
import type { Track } from '../../../engine/protocol/inspect.js';
import { formatPercent } from '../../../engine/util/format.js';
import { type GpuHistory, HISTORY_LENGTH_S } from '../../state/machine.js';
import type { Height, PaneBox } from '../../state/pane.js';
import type { TopView } from '../../state/top.js';
import { clamp } from '../../text/numbers.js';
import type { Size } from '../../text/size.js';
import { Flow, Stack } from '../common/boxes.js';
import { Chart, SCALE_COLUMNS, ticksOf } from '../common/chart.js';
import { PaneFrame } from '../common/pane-frame.js';
import { type StatList, Styled } from '../common/text.js';

const GAP_COLUMNS = 2;
const MIN_COLUMNS = 38;
/** These count the title of a chart. */
const [MIN_ROWS, MAX_ROWS] = [5, 12];

/** The charts get a place only if every GPU can have one. */
export function historyHeight({ machine, size }: TopView): Height {
  const { down } = gridOf(machine.gpus.length, size.columns);
  const min = down * MIN_ROWS;
  return { min, preferred: min, max: down * MAX_ROWS, optional: true, fills: (rows) => rows - (rows % down) };
}

/** A chart for each GPU, all on one scale. */
export function HistoryPane({ view, box }: { view: TopView; box: PaneBox }): ReactElement {
  const { gpus } = view.machine;
  const { across, down } = gridOf(gpus.length, box.columns);
  const columns = Math.floor((box.columns + GAP_COLUMNS) / across) - GAP_COLUMNS;
  return (
    <PaneFrame box={box} title="History" notes={historyLegend(columns)}>
      <Flow columnGap={GAP_COLUMNS}>
        {gpus.map((gpu) => (
          <GpuChart
            key={gpuIdOf(gpu)}
            id={gpuIdOf(gpu)}
            history={view.charted.history?.get(gpuIdOf(gpu))}
            totalMb={gpu.memory_total_mb}
            columns={columns}
            rows={Math.floor(box.rows / down)}
          />
        ))}
      </Flow>
    </PaneFrame>
  );
}

export function historyLegend(columns: number): StatList {
  return [
    { as: 'dim', value: `last ${spanS(columns)} s` },
    { as: 'good', value: '■ util' },
    { as: 'accent', value: '■ memory' },
  ];
}

interface GpuChartProps extends Size {
  id: GpuId;
  history: GpuHistory | undefined;
  totalMb: number | null;
}

/** One GPU's utilization above its memory. */
export const GpuChart = memo(function GpuChart({ id, history, totalMb, columns, rows }: GpuChartProps): ReactElement {
  const steps = spanS(columns);
  const latest = (values: Track = []): Track => [...Array<null>(steps).fill(null), ...values].slice(-steps);
  const area = { columns: columns - SCALE_COLUMNS, steps };
  const memoryRows = Math.max(2, Math.floor((rows - 1) / 3));
  const loadRows = rows - 1 - memoryRows;
  const memory = latest(history?.memory_used_mb);
  const topMb = totalMb ?? Math.max(1024, ...memory.map((usedMb) => usedMb ?? 0));
  return (
    <Stack width={columns}>
      <Styled as="bold">GPU {id}</Styled>
      <Chart
        curves={[{ values: latest(history?.util_percent), style: 'good' }]}
        area={{ ...area, rows: loadRows, top: 100 }}
        ticks={ticksOf(loadRows, 100, formatPercent)}
      />
      <Chart
        curves={[{ values: memory, style: 'accent' }]}
        area={{ ...area, rows: memoryRows, top: topMb }}
        ticks={ticksOf(memoryRows, topMb, (valueMb) => `${Math.round(valueMb / 1024)} GiB`)}
      />
    </Stack>
  );
});

/** A cell is two dots wide, and a dot is a second. */
function spanS(columns: number): number {
  return clamp(2 * (columns - SCALE_COLUMNS), 1, HISTORY_LENGTH_S);
}

function gridOf(count: number, columns: number): { across: number; down: number } {
  const most = Math.max(1, Math.floor((columns + GAP_COLUMNS) / (MIN_COLUMNS + GAP_COLUMNS)));
  const down = Math.ceil(count / most);
  return { across: Math.ceil(count / Math.max(1, down)), down };
}
