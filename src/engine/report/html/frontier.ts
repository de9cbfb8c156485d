import { describeLoad } from '../../protocol/load.js';
import type { StageFigures } from '../../protocol/report.js';
import { roundToDigits } from '../../util/format.js';
import { paretoFrontier } from '../../util/pareto.js';
import type { FrontierChart, FrontierPoint } from './chart.js';
import type { Grid } from './grid.js';
import { figure, type HtmlContent, html, section, sideBySide } from './markup.js';

const DIGITS = 4;

/** Draws each stage's speed for one user against its throughput for one GPU. */
export function frontier({ configs, winner, unit }: Grid): HtmlContent {
  const series = configs
    .filter(({ outcome }) => outcome === 'completed')
    .map(({ config, label, colour, stages }) => ({ config, label, colour, points: stages.flatMap(pointOf) }))
    .filter(({ points }) => points.length > 0);
  const points = series.flatMap((each) => each.points);
  if (points.length < 2) return null;
  const chart: FrontierChart = {
    kind: 'frontier',
    x: { unit: 'number', label: 'tokens/s per user' },
    y: { unit: 'number', label: `tokens/s per ${unit}` },
    series,
    frontiers: frontiersOf(points),
    winningStage: winner?.rankedStage?.stage ?? null,
  };
  const notes = [
    "Each point is a stage, marked with its configuration's number where there is room. No stage beats a point on the frontier in both directions.",
    points.some(([, , , , missed]) => missed) && ' A hollow point missed the SLO.',
    html`<span class="hint"> Point at one for its settings.</span>`,
  ];
  return section('Pareto frontier', sideBySide([figure(`Output tokens/s per user and per ${unit}`, chart)]), notes);
}

/** A point that missed the SLO cannot be deployed, so the others get a frontier of their own. */
function frontiersOf(points: FrontierPoint[]): FrontierChart['frontiers'] {
  const all = points.map(([x, y, stage, , missed]) => ({ x, y, stage, missed }));
  const overall = paretoFrontier(all);
  const within = overall.some(({ missed }) => missed) ? paretoFrontier(all.filter(({ missed }) => !missed)) : [];
  return { overall: overall.map(({ stage }) => stage), withinSlo: within.map(({ stage }) => stage) };
}

function pointOf({ stage, load, slo, efficiency }: StageFigures): FrontierPoint[] {
  const { output_tokens_per_s_per_user: x, output_tokens_per_s_per_gpu: y } = efficiency ?? {};
  return x && y
    ? [[roundToDigits(x, DIGITS), roundToDigits(y, DIGITS), stage, describeLoad(load), slo?.met === false]]
    : [];
}
