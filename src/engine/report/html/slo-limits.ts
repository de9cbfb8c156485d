import type { Bound } from '../../protocol/slo.js';
import type { Axis, Rule } from './chart.js';

/** An axis grows by no more than this factor to reach a limit, since the values would be squashed otherwise. */
const MOST_STRETCH = 4;
/** Values that span more than this factor get a logarithmic axis. */
const WIDE_SPAN = 30;

/** Returns a line for each of the SLO's limits on one timing. Bounds with the same limit share a line. */
export function limitsOn(timing: Bound['figure'], bounds: Bound[]): Rule[] {
  const own = bounds.filter(({ figure }) => figure === timing);
  return [...new Set(own.map(({ limit_ms }) => limit_ms))].map((at) => {
    const texts = own.flatMap(({ limit_ms, text }) => (limit_ms === at ? text : []));
    return { at, label: `SLO ${texts.join(', ')}`, colour: 'bad' };
  });
}

/** Returns an axis that holds these timings and the limits near them. */
export function timingAxis(valuesMs: number[], limits: Rule[]): Axis {
  const peak = Math.max(...valuesMs);
  const shown = [...valuesMs, ...limits.flatMap(({ at }) => (at <= MOST_STRETCH * peak ? at : []))];
  const [lowest, highest] = [Math.min(...shown), Math.max(...shown)];
  if (lowest > 0 && highest > WIDE_SPAN * lowest)
    return { unit: 'ms', log: true, range: [lowest / 1.5, highest * 1.5] };
  return { unit: 'ms', range: [0, highest > 0 ? highest * 1.1 : 1] };
}
