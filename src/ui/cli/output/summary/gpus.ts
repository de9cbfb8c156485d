import { gpuIdOf } from '../../../../engine/protocol/gpu-id.js';
import { anyOnNode, gpusTitle } from '../../../../engine/protocol/gpu-places.js';
import type { GpuFigures, Report } from '../../../../engine/protocol/report.js';
import { formatFixed, formatGib, formatPercent, pluralize, UNKNOWN } from '../../../../engine/util/format.js';
import { highestOf, meanOf } from '../../../../engine/util/nullable-math.js';
import { figure, seeInSummary, table } from '../table.js';

const GPUS_SHOWN = 8;
const NODES_SHOWN = 16;

/** A GPU, or several taken together: the means are per GPU, and the peaks are those of the highest. */
interface GpuRow
  extends Pick<
    GpuFigures,
    'mean_util_percent' | 'peak_util_percent' | 'peak_memory_used_mb' | 'memory_total_mb' | 'mean_power_w'
  > {
  label: string;
}

/** Many GPUs on nodes get a row for each node, and those of many nodes share one row. */
export function gpuTable({ gpus, simulated }: Pick<Report, 'gpus' | 'simulated'>): string {
  const isGrouped = anyOnNode(gpus) && gpus.length > GPUS_SHOWN;
  const rows = isGrouped ? nodeRows(gpus) : gpus.map((gpu) => ({ ...gpu, label: `${gpuIdOf(gpu)} ${gpu.name ?? ''}` }));
  const memory = (row: GpuRow): string =>
    `${formatGib(row.peak_memory_used_mb)} of ${formatGib(row.memory_total_mb)} GiB`;
  const shown = table<GpuRow>(
    rows,
    [
      { title: gpusTitle(simulated, gpus), cell: ({ label }) => label, wrapTo: 11 },
      figure('mean util', 0, (row) => formatPercent(row.mean_util_percent)),
      figure('peak util', 3, (row) => formatPercent(row.peak_util_percent)),
      figure('peak memory', 1, memory),
      figure('mean power', 2, (row) => (row.mean_power_w === null ? UNKNOWN : `${formatFixed(row.mean_power_w)} W`)),
    ],
    { rest: seeInSummary },
  );
  return isGrouped ? `${shown}\nThe figures are per GPU. Each GPU is in result_summary.json.` : shown;
}

function nodeRows(gpus: GpuFigures[]): GpuRow[] {
  const hosts = [...new Set(gpus.map(({ host }) => host))];
  if (hosts.length > NODES_SHOWN) return [together(pluralize(hosts.length, 'node'), gpus)];
  return hosts.map((host) =>
    together(
      host ?? '',
      gpus.filter((gpu) => gpu.host === host),
    ),
  );
}

function together(place: string, gpus: GpuFigures[]): GpuRow {
  const each = (key: Exclude<keyof GpuRow, 'label'>): (number | null)[] => gpus.map((gpu) => gpu[key]);
  return {
    label: `${place}, ${pluralize(gpus.length, 'GPU')}`,
    mean_util_percent: meanOf(each('mean_util_percent')),
    peak_util_percent: highestOf(each('peak_util_percent')),
    peak_memory_used_mb: highestOf(each('peak_memory_used_mb')),
    memory_total_mb: highestOf(each('memory_total_mb')),
    mean_power_w: meanOf(each('mean_power_w')),
  };
}
