import { formatClock, formatInteger, formatMemory, formatNumber, UNKNOWN } from '../../util/format.js';

/* The report describes its charts to the page's script with these types. The script bundles this file too. */

export type Unit = 'ms' | 'clock' | 'number' | 'whole' | 'percent' | 'mib';

/** A colour is a name in the style sheet, or a position from 0 to 1 on the ramp from light load to heavy. */
export type Colour = 'blue' | 'teal' | 'amber' | 'violet' | 'pink' | 'olive' | 'good' | 'bad' | 'dim' | number;

export interface Axis {
  unit: Unit;
  label?: string;
  log?: boolean;
  /** The default range is from 0 to the highest value. */
  range?: [number, number];
}

export interface Key {
  label: string;
  colour: Colour;
  /** The legend shows a stroke in place of a square. */
  isLine?: boolean;
}

export interface Series extends Key {
  values: (number | null)[];
  /** A `steps` value holds from its x to the next. */
  shape: 'line' | 'area' | 'steps' | 'bars';
}

export interface Rule extends Key {
  at: number;
}

export interface Band extends Key {
  shortLabel: string;
  from: number;
  to: number;
}

/** An overlay draws vertical lines and shaded bands across a chart. */
export interface Overlay {
  rules: Rule[];
  bands: Band[];
}

export interface SeriesChart {
  kind: 'series';
  x: Axis;
  y: Axis;
  xs: number[];
  series: Series[];
  /** `shared` is one legend for all the charts side by side. */
  legend: 'own' | 'shared' | 'none';
  overlay?: Overlay;
  /** Each limit is drawn as a horizontal line. */
  limits?: Rule[];
}

export interface CurveChart {
  kind: 'curve';
  x: Axis;
  y: Axis;
  /** A point's `label` stands beside it, and `tooltip` shows under the pointer. */
  series: (Key & { points: { x: number; y: number; label: string; tooltip: string; missed: boolean }[] })[];
  limits: Rule[];
  legend: 'own' | 'shared';
}

export interface FrontierChart {
  kind: 'frontier';
  x: Axis;
  y: Axis;
  /** Each series is a configuration. One without a colour is drawn in grey, and is not in the legend. */
  series: { config: number; label: string; colour: Colour | null; points: FrontierPoint[] }[];
  /** The stages on the frontier, from left to right. `withinSlo` is empty if it would be the same. */
  frontiers: { overall: number[]; withinSlo: number[] };
  winningStage: number | null;
}

export type FrontierPoint = [x: number, y: number, stage: number, load: string, missed: boolean];

export interface LanesChart {
  kind: 'lanes';
  x: Axis;
  keys: Key[];
  /** A lane has several rows if its bars overlap. `key` is an index of `keys`. */
  lanes: { name: string; rows: number; bars: LaneBar[] }[];
}

export type LaneBar = [from: number, to: number, row: number, key: number, label: string, tooltip: string];

export type Chart = SeriesChart | CurveChart | FrontierChart | LanesChart;

export function format(value: number | null | undefined, unit: Unit = 'number'): string {
  if (value === null || value === undefined) return UNKNOWN;
  switch (unit) {
    case 'number':
      return formatNumber(value);
    case 'whole':
      return formatInteger(value);
    case 'percent':
      return `${formatNumber(value)}%`;
    case 'mib':
      return formatMemory(value);
    case 'ms':
      return value < 999.5 ? `${formatNumber(value)} ms` : `${formatNumber(value / 1000)} s`;
    case 'clock':
      return value < 60 ? `${Math.round(value * 100) / 100} s` : formatClock(Math.round(value));
  }
}
