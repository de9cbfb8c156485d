import type { SessionState } from '../../engine/protocol/snapshot.js';

/** What a piece of text means. `<Styled>` maps each meaning to a colour. The last two only tell a chart's lines apart. */
export type Style = 'dim' | 'bold' | 'accent' | 'good' | 'warning' | 'bad' | 'inverse' | 'magenta' | 'blue';

export interface Phrase {
  text: string;
  style: Style | null;
}

export const SESSION_STYLES: Record<SessionState, Style> = {
  starting: 'accent',
  running: 'good',
  held: 'warning',
  paused: 'warning',
  draining: 'accent',
  completed: 'good',
  stopped: 'bold',
  cancelled: 'warning',
  failed: 'bad',
  interrupted: 'bad',
  elsewhere: 'warning',
};
