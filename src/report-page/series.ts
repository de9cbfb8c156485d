import uPlot from 'uplot';
import { format, type Series, type SeriesChart } from '../engine/report/html/chart.js';
import { axisOf, scaleOf } from './axes.js';
import { mount, type Slot } from './frame.js';
import { drawLimits } from './limits.js';
import { paint } from './paint.js';

const FILL_OPACITY = { line: 0, area: 0.12, steps: 0.3, bars: 0.9 };

export function drawSeries({ x, y, xs, series, legend, overlay, limits = [] }: SeriesChart, slot: Slot): uPlot {
  const highest = Math.max(
    ...limits.map(({ at }) => at),
    ...series.map(({ values }) => Math.max(...values.map((value) => value ?? 0))),
  );
  const binned = series[0]?.shape === 'steps';
  return mount(slot, {
    options: {
      scales: { x: scaleOf(x, xs.at(-1) ?? 0), y: scaleOf(y, highest) },
      axes: [axisOf(x, 'x'), axisOf(y, 'y')],
      series: [{}, ...series.map(styleOf)],
    },
    data: [xs, ...series.map(({ values }) => values)],
    height: slot.stack ? 104 : 200,
    keys: legend === 'none' ? [] : series,
    sharesKeys: legend === 'shared',
    overlay,
    draw: (plot) => drawLimits(plot, limits),
    tooltip: (plot, left) => {
      const index = binned ? xs.findLastIndex((edge) => edge <= plot.posToVal(left, 'x')) : plot.posToIdx(left);
      const place = binned
        ? `${format(xs[index], x.unit)} to ${format(xs[index + 1], x.unit)}`
        : `${x.label ?? ''} ${format(xs[index], x.unit)}`;
      const lines = series.flatMap(({ label, values }) =>
        typeof values[index] === 'number' ? `${format(values[index], y.unit)}  ${label}` : [],
      );
      const at = plot.posToVal(left, 'x');
      const band = slot.stack?.overlay.bands.find(({ from, to, label }) => label !== '' && from <= at && at < to);
      return lines.length === 0 ? null : [place.trim(), ...(band ? [band.label] : []), ...lines].join('\n');
    },
  });
}

function styleOf({ colour, shape, values }: Series): uPlot.Series {
  // A value without neighbours is drawn as a point, because no line reaches it.
  const alone = values.flatMap((value, index) =>
    value !== null && (values[index - 1] ?? values[index + 1] ?? null) === null ? index : [],
  );
  return {
    stroke: paint(colour),
    width: shape === 'bars' ? 0 : 1.5,
    ...(shape !== 'line' && { fill: paint(colour, FILL_OPACITY[shape]) }),
    ...(shape === 'steps' && { paths: uPlot.paths.stepped?.({ align: 1 }) }),
    ...(shape === 'bars' && { paths: barsAcross(values.length) }),
    points: {
      show: false,
      filter: shape === 'bars' || alone.length === 0 ? null : alone,
      size: 5,
      fill: paint(colour),
    },
  };
}

/** uPlot would widen the bars of a series that has gaps, though other series fill them. */
function barsAcross(count: number): uPlot.Series.PathBuilder {
  return (plot, ...rest) => {
    const width = Math.min(48, (0.75 * plot.bbox.width) / devicePixelRatio / count);
    return uPlot.paths.bars?.({ size: [1, width, 1] })(plot, ...rest) ?? null;
  };
}
