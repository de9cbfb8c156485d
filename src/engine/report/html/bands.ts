import type { SessionEvent, TimedEvent } from '../../protocol/events.js';
import { describeLoad, type Load, levelOf } from '../../protocol/load.js';
import type { Place } from '../../store/chart-history.js';
import type { Band } from './chart.js';
import type { Grid } from './grid.js';

const BANDS_SHOWN = 200;
const CONFIGS_SHOWN = 1000;

/** Shades a grid's configurations, or else the stages if there are several, and the times when every worker was paused. */
export function bands(events: TimedEvent[], grid: Grid | null, place: Place, endS: number): Band[] {
  const intervals = (type: SessionEvent['type']): { event: SessionEvent; from: number; to: number }[] =>
    events
      .filter(({ event }) => event.type === type || event.type === 'opened')
      .map(({ event, atMs }, index, all) => {
        const next = all[index + 1];
        return { event, from: place(atMs), to: next ? place(next.atMs) : endS };
      });
  const configs = intervals('config-started').flatMap(({ event, ...span }): Band[] => {
    const config = event.type === 'config-started' && grid?.byNumber.get(event.config);
    return config ? [{ ...span, label: config.label, shortLabel: `#${config.config}`, colour: 'dim' }] : [];
  });
  const stages = intervals('stage').flatMap(({ event, ...span }): Band[] => {
    if (event.type !== 'stage') return [];
    const label = `stage ${event.stage}, ${describeLoad(event.load)}`;
    return [{ ...span, label, shortLabel: shortLabel(event.load), colour: 'dim' }];
  });
  const pauses = intervals('clock').flatMap(({ event, ...span }): Band[] =>
    event.type === 'clock' && event.state === 'paused' ? [{ ...span, label: '', shortLabel: '', colour: 'amber' }] : [],
  );
  const named = grid ? configs.slice(-CONFIGS_SHOWN) : stages.length > 1 ? stages.slice(-BANDS_SHOWN) : [];
  return [...named, ...pauses.slice(-BANDS_SHOWN)];
}

function shortLabel(load: Load): string {
  const level = levelOf(load);
  return level ? `${level.value}${level.knob === 'rate' ? '/s' : ''}` : '';
}
