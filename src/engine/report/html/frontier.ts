import { describeLoad } from '../../protocol/load.js';
import type { StageFigures } from '../../protocol/report.js';
import { roundToDigits } from '../../util/format.js';
import type { FrontierChart, FrontierPoint } from './chart.js';
import type { Grid } from './grid.js';
import { figure, type HtmlContent, html, section, sideBySide } from './markup.js';

const DIGITS = 4;

/** Draws each stage's speed for one user against its throughput for one GPU. The page's script finds the frontier. */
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
    winningStage: winner?.rankedStage?.stage ?? null,
  };
  const notes = [
    "Each point is a stage, marked with its configuration's number where there is room. No stage beats a point on the frontier in both directions.",
    points.some(([, , , , missed]) => missed) && ' A hollow point missed the SLO.',
    html`<span class="hint"> Point at one for its settings.</span>`,
  ];
  return section('Pareto frontier', sideBySide([figure(`Output tokens/s per user and per ${unit}`, chart)]), notes);
}

function pointOf({ stage, load, slo, efficiency }: StageFigures): FrontierPoint[] {
  const { output_tokens_per_s_per_user: x, output_tokens_per_s_per_gpu: y } = efficiency ?? {};
  return x && y
    ? [[roundToDigits(x, DIGITS), roundToDigits(y, DIGITS), stage, describeLoad(load), slo?.met === false]]
    : [];
}
