import type { ReactElement } from 'react';
import type { GridView, StagePoint } from '../../../../engine/protocol/snapshot.js';
import { formatCompact } from '../../../../engine/util/format.js';
import { paretoFrontier } from '../../../../engine/util/pareto.js';
import { unitOf } from '../../../../engine/wording/config.js';
import type { Size } from '../../../text/size.js';
import type { Marker } from '../../common/scatter.js';
import { ScatterChart } from '../../common/scatter-chart.js';
import { SIGNS } from '../stages/stage-figures.js';

/** Returns a marker for each stage of a completed configuration. Of older configurations, only the ranked stage is known. */
export function paretoMarkers({ configs }: GridView, stages: StagePoint[]): Marker[] {
  return configs.flatMap(({ config, outcome, result }) => {
    if (outcome !== 'completed' || result === null) return [];
    const { count, output_tokens_per_s_per_user: perUser, output_tokens_per_s_per_gpu: perGpu } = result.efficiency;
    const others = stages
      .filter((each) => each.config === config && each.stage !== result.stage)
      .map(({ tpot_ms: { p50 }, output_tokens_per_s: all, met }) => ({
        x: p50 && 1000 / p50,
        y: all && all / count,
        met,
      }));
    return [...others, { x: perUser, y: perGpu, met: result.met }].flatMap(({ x, y, met }) => {
      const sign = met === null ? SIGNS.ended : met ? SIGNS.met : SIGNS.missed;
      return x && y ? { x, y, sign, label: String(config) } : [];
    });
  });
}

/**
 * Plots tokens/s per GPU against tokens/s per user. A line joins the stages that no other beats in both, and those are
 * labelled with their configuration's number.
 */
export function ParetoChart({ grid, markers, size }: { grid: GridView; markers: Marker[]; size: Size }): ReactElement {
  const frontier = paretoFrontier(markers);
  const others = markers.filter((each) => !frontier.includes(each)).map((each) => ({ ...each, label: '' }));
  return (
    <ScatterChart
      markers={[...others, ...frontier]}
      paths={[frontier]}
      size={size}
      xUnit="tok/s per user"
      yName={['tok/s', 'per', unitOf(grid.configs)]}
      formatY={formatCompact}
    />
  );
}
