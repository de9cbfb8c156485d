import type { RankMetric } from '../../protocol/figure-keys.js';
import type { ConfigFigures, Report, StageFigures } from '../../protocol/report.js';
import { oneLine } from '../../util/text.js';
import { describeParams, inRankOrder, isWholeStage, unitOf } from '../../wording/config.js';
import type { Colour } from './chart.js';

/** Only the best configurations get a colour, because more lines than these cannot be told apart. */
const COLOURS: Colour[] = ['blue', 'amber', 'teal', 'violet', 'pink', 'olive'];
const LABEL_LENGTH = 80;

export interface ShownConfig extends ConfigFigures {
  /** Charts and tables call it this: "#4 seqs=64". */
  label: string;
  /** Every chart draws it in this colour. Those that are not among the best have none. */
  colour: Colour | null;
  /** Its stages that ran their full length. */
  stages: StageFigures[];
  /** The stage by which it is ranked. */
  rankedStage: StageFigures | null;
}

/** A report's grid, as the sections of the page need it. */
export interface Grid {
  /** These are in the order of the ranking. */
  configs: ShownConfig[];
  byNumber: ReadonlyMap<StageFigures['config'], ShownConfig>;
  winner: ShownConfig | null;
  metric: RankMetric;
  /** "GPU" or "worker". */
  unit: string;
}

export function gridOf({ configs: all = [], ranked_by: metric, best, stages }: Report): Grid | null {
  if (all.length === 0 || !metric) return null;
  const whole = new Map<StageFigures['config'], StageFigures[]>(all.map(({ config }) => [config, []]));
  for (const stage of stages.filter(isWholeStage)) whole.get(stage.config)?.push(stage);
  const configs = inRankOrder(all).map((config, place): ShownConfig => {
    const own = whole.get(config.config) ?? [];
    return {
      ...config,
      label: `#${config.config} ${oneLine(describeParams(config.params), LABEL_LENGTH)}`,
      colour: (config.rank !== null && COLOURS[place]) || null,
      stages: own,
      rankedStage: own.find(({ stage }) => stage === config.result?.stage) ?? null,
    };
  });
  const byNumber = new Map(configs.map((each) => [each.config, each]));
  return { configs, byNumber, winner: byNumber.get(best?.config ?? -1) ?? null, metric, unit: unitOf(all) };
}

export function configLabel(stage: StageFigures | undefined, grid: Grid | null): string | undefined {
  return grid?.byNumber.get(stage?.config)?.label;
}

/** Returns the configurations that the curves and the distributions draw. */
export function leaders({ configs }: Grid): (ShownConfig & { colour: Colour })[] {
  return configs.flatMap(({ colour, ...config }) => (colour === null ? [] : { ...config, colour }));
}

/** Returns a sentence for a section's note, if the section leaves out ranked configurations. */
export function leadersNote({ configs }: Grid): string | false {
  const ranked = configs.filter(({ rank }) => rank !== null).length;
  return ranked > COLOURS.length && ` Only the best ${COLOURS.length} of ${ranked} ranked configurations are drawn.`;
}
