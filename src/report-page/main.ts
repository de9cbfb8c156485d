import type uPlot from 'uplot';
import type { Chart, Overlay } from '../engine/report/html/chart.js';
import { drawCurve } from './curve.js';
import type { Slot } from './frame.js';
import { drawFrontier } from './frontier.js';
import { drawLanes } from './lanes.js';
import { drawSeries } from './series.js';
import { makeSortable } from './sort-table.js';

const root = document.documentElement;
let plots: uPlot[] = [];
let drawnWidth = 0;
let unfolded: HTMLDetailsElement[] = [];

/** A canvas does not follow the page's width or colours, so a change of either redraws every chart. */
function drawAll(): void {
  for (const plot of plots) plot.destroy();
  drawnWidth = root.clientWidth;
  const stackedPlots: uPlot[] = [];
  plots = [...document.querySelectorAll('figure')].map((figure) => {
    const chart: Chart = JSON.parse(figure.dataset.chart ?? '');
    const shared = figure.parentElement?.dataset.overlay;
    const overlay: Overlay | null = shared === undefined ? null : JSON.parse(shared);
    const slot: Slot = { figure, stack: overlay && { overlay, plots: stackedPlots } };
    const plot = draw(chart, slot);
    if (overlay !== null) stackedPlots.push(plot);
    return plot;
  });
}

function draw(chart: Chart, slot: Slot): uPlot {
  switch (chart.kind) {
    case 'series':
      return drawSeries(chart, slot);
    case 'curve':
      return drawCurve(chart, slot);
    case 'frontier':
      return drawFrontier(chart, slot);
    case 'lanes':
      return drawLanes(chart, slot);
  }
}

root.classList.add('scripted');
for (const table of document.querySelectorAll<HTMLTableElement>('.sortable table')) makeSortable(table);
drawAll();
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', drawAll);
addEventListener('resize', () => root.clientWidth !== drawnWidth && drawAll());
addEventListener('beforeprint', () => {
  unfolded = [...document.querySelectorAll('details')].filter(({ open }) => !open);
  for (const details of unfolded) details.open = true;
  root.classList.add('printing');
  drawAll();
});
addEventListener('afterprint', () => {
  for (const details of unfolded) details.open = false;
  root.classList.remove('printing');
  drawAll();
});
