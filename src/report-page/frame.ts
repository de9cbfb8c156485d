import uPlot from 'uplot';
import type { Key, Overlay } from '../engine/report/html/chart.js';
import { drawOverlay, labelRoom } from './overlay.js';
import { paint } from './paint.js';

/** A slot is where a chart goes. The charts of a stack share their events, pointer and zoom. */
export interface Slot {
  figure: HTMLElement;
  stack: { overlay: Overlay; plots: uPlot[] } | null;
}

export interface Drawing {
  options: Pick<uPlot.Options, 'scales' | 'axes' | 'series'>;
  data: uPlot.AlignedData;
  height: number;
  keys: Key[];
  sharesKeys?: boolean;
  overlay?: Overlay | undefined;
  /** Draws what uPlot has no series for. */
  draw?: (plot: uPlot) => void;
  tooltip: (plot: uPlot, left: number, top: number) => string | null;
}

/** Puts a chart into its figure, with its legend, its overlay and its tooltip. */
export function mount({ figure, stack }: Slot, { options, data, height, keys, draw, tooltip, ...own }: Drawing): uPlot {
  const overlay = stack?.overlay ?? own.overlay ?? { rules: [], bands: [] };
  const named = stack === null || stack.plots.length === 0;
  const top = 8 + (named ? labelRoom(overlay) : 0);
  const { x } = options.scales ?? {};
  const whole = x?.range as [number, number];
  const tip = Object.assign(document.createElement('div'), { className: 'tip', hidden: true });
  const showTip = (plot: uPlot): void => {
    const { left = -1, top = -1 } = plot.cursor;
    tip.textContent = left >= 0 && plot.over.matches(':hover') ? tooltip(plot, left, top) : null;
    tip.hidden = tip.textContent === '';
    const aside = left > plot.over.clientWidth / 2 ? -tip.offsetWidth - 12 : 12;
    tip.style.transform = `translate(${left + aside}px, ${top - tip.offsetHeight / 2}px)`;
  };
  const zoom = ([min, max]: [number, number]): void => {
    for (const plot of stack?.plots ?? []) plot.setScale('x', { min, max });
  };
  const zoomToSelection = (plot: uPlot): void => {
    const { left, width } = plot.select;
    if (width > 4) zoom([plot.posToVal(left, 'x'), plot.posToVal(left + width, 'x')]);
    plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  };
  legend(own.sharesKeys ? figure.parentElement?.querySelector('.keys') : figure.firstElementChild, keys);
  const plot = new uPlot(
    {
      ...options,
      scales: {
        ...options.scales,
        x: { ...x, min: whole[0], max: whole[1], range: (_, min, max) => (stack ? [min, max] : whole) },
      },
      width: figure.clientWidth,
      height: height + top,
      padding: [top, 16, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        drag: { x: stack !== null, setScale: false },
        bind: { dblclick: () => null },
        ...(stack && {
          sync: { key: 'time', filters: { pub: (type) => type === 'mousemove' || type === 'mouseleave' } },
        }),
      },
      hooks: {
        draw: [(plot) => draw?.(plot), (plot) => drawOverlay(plot, overlay, named)],
        setCursor: [showTip],
        setSelect: [zoomToSelection],
      },
    },
    data,
    figure,
  );
  plot.over.append(tip);
  plot.over.addEventListener('dblclick', () => zoom(whole));
  plot.root.setAttribute('role', 'img');
  plot.root.setAttribute('aria-label', `Chart: ${figure.querySelector('b')?.textContent}`);
  return plot;
}

function legend(holder: Element | null | undefined, keys: Key[]): void {
  for (const old of holder?.querySelectorAll('.key') ?? []) old.remove();
  for (const { label, colour, isLine } of keys) {
    const key = Object.assign(document.createElement('span'), {
      className: isLine ? 'key line' : 'key',
      textContent: label,
    });
    key.style.setProperty('--key', paint(colour));
    holder?.append(key);
  }
}
