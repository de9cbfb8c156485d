import { renderToString } from 'ink';
import { createElement } from 'react';
import { logPane } from '../../../src/ui/components/panes/log/log.js';
import type { LogView } from '../../../src/ui/logs/actions.js';
import { INITIAL_UI } from '../../../src/ui/state/view.js';
import { sampleSnapshot, sampleView } from '../sample-view.js';

const VIEW = { ...sampleView(), snapshot: sampleSnapshot() };

/** Renders the log pane by itself. Its first row is the border. */
export function logFrame({ state, data, size }: LogView): string {
  const view = { ...VIEW, ui: { ...INITIAL_UI, log: state }, log: data };
  return renderToString(createElement(logPane.Component, { view, box: { ...size, focused: true } }), size);
}
