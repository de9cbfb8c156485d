import { type LogChange, type LogView, logEnd, logTop, panLog, scrollLog } from '../logs/actions.js';
import { drawLog } from '../logs/pane.js';
import type { StateChange } from '../state/store.js';
import type { Size, View } from '../state/view.js';
import type { Pane } from './pane.js';

export const logPane: Pane = {
  want: () => ({ fair: 3, all: Number.POSITIVE_INFINITY }),
  draw: (view, size) => drawLog(logView(view, size)),

  move(view, size, step) {
    const log = logView(view, size);
    return logChange(Number.isFinite(step) ? scrollLog(log, step) : step < 0 ? logTop(log) : logEnd(log));
  },

  sideways: (view, size, direction) => logChange(panLog(logView(view, size), direction)),
};

export function logView({ ui, log }: View, size: Size): LogView {
  return { state: ui.log, data: log, size };
}

export function logChange(change: LogChange): StateChange {
  return 'state' in change ? { ui: { log: change.state } } : change;
}
