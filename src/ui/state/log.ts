import type { LogChange, LogView } from '../logs/actions.js';
import type { Size } from '../text/size.js';
import type { Change, View } from './view.js';

export function logView({ ui, log }: View, size: Size): LogView {
  return { state: ui.log, data: log, size };
}

export function logChange(change: LogChange): Change {
  return 'state' in change ? { ui: { log: change.state } } : change;
}
