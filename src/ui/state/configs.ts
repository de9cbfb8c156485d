import type { GridView } from '../../engine/protocol/snapshot.js';
import { inRankOrder } from '../../engine/wording/config.js';
import type { LoadedView } from './view.js';

/** The ranking to show. An ended session's is its report's, which has every configuration. */
export function gridOf({ snapshot: { grid }, report }: LoadedView): GridView | undefined {
  if (grid === undefined || !report?.configs) return grid;
  const { configs, best } = report;
  return {
    ...grid,
    configs: inRankOrder(configs),
    best: best ? { ...best, command: configs[best.config]?.command ?? null } : null,
  };
}
