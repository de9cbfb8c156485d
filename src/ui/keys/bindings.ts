import { type LogChange, type LogView, nextMatch, openFilter, openSearch, toggleMerged } from '../logs/actions.js';
import { stepWorker } from '../panes/workers.js';
import { sizeOf } from '../screens/layout.js';
import { selectedSample } from '../state/sample-list.js';
import { selectedWorker, type View } from '../state/view.js';
import type { Binding, Hint } from './binding.js';
import { cancelSample, controlSession, controlWorker, quit, retrySample, whyNoControl } from './controls.js';
import { skipStep, turnLoad } from './load-controls.js';
import { inLog } from './moves.js';
import { VIEW_BINDINGS } from './view-bindings.js';

/** Every key. Dispatch, the footer, the help and the docs all come from here, in this order. */
export const BINDINGS: readonly Binding[] = [
  worker('p', 'pause', 'freeze its processes', 3),
  worker('r', 'resume', 'undo p, h or s; restart it if it is down', 3),
  worker('x', 'kill', 'end it now and cancel its work in flight', 4),
  worker('h', 'hold', 'send it no new work', 9),
  worker('s', 'stop', 'let its work finish, then end it', 9),
  {
    group: 'Selected worker',
    keys: ['[', ']'],
    help: 'select the previous or next worker',
    hint: (view) =>
      inPane(view, 'log') && view.snapshot?.workers.length !== 1 && { keys: '[ ]', word: 'worker', rank: 3 },
    run: (view, key) => stepWorker(view, key === '[' ? -1 : 1),
  },
  { ...session('P', 'pause', 'freeze every worker'), hint: (view) => steering(view, 'P/R/X', 'all', 6) },
  session('R', 'resume', 'undo P, H or S'),
  session('X', 'cancel', 'kill every worker and end the session'),
  session('H', 'hold', 'send no new work'),
  session('S', 'stop', 'let the work finish, then end the session'),
  {
    group: 'Load',
    keys: ['+', '=', '-'],
    label: '+ -',
    help: 'raise or lower it, which starts a new stage; = is +',
    hint: (view) => [1, -1].some((way) => turnLoad(view, way).load) && loading(view, '+/-', 'load', 2),
    run: (view, key) => turnLoad(view, key === '-' ? -1 : 1),
  },
  {
    group: 'Load',
    keys: ['>'],
    help: 'skip the rest of this step of a sweep or search',
    hint: (view) => skipStep(view).refusal === undefined && loading(view, '>', 'skip', 2),
    run: skipStep,
  },
  sample('c', 'cancel', 'cancel it, if it is queued or in flight', cancelSample),
  sample('a', 'again', 'run it again, if it failed or was cancelled', retrySample),
  log(['/'], 'search', openSearch, { keys: '/', word: 'search', rank: 2 }),
  {
    ...log(['n', 'N'], 'go to the next match, or the previous one', (view, key) =>
      nextMatch(view, key === 'n' ? 1 : -1),
    ),
    hint: (view) => inPane(view, 'log') && view.ui.log.search !== '' && { keys: 'n N', word: 'match', rank: 1 },
  },
  log(['&'], 'show only the lines that contain a text', openFilter, { keys: '&', word: 'filter', rank: 4 }),
  {
    ...log(['m', 'w'], "merge all workers' logs, or show the selected worker's", (view, key) =>
      view.state.merged === (key === 'm') ? { state: view.state } : toggleMerged(view),
    ),
    hint: (view) =>
      inPane(view, 'log') &&
      (view.ui.log.merged ? { keys: 'w', word: 'one', rank: 4 } : { keys: 'm', word: 'merge', rank: 4 }),
  },
  ...VIEW_BINDINGS,
  { group: 'Terminal', keys: [], label: 'Ctrl-L', help: 'redraw the screen' },
  { group: 'Terminal', keys: [], label: 'Ctrl-Z', help: 'suspend the dashboard; the session keeps running' },
  {
    group: 'Leave',
    keys: ['q'],
    help: 'detach and leave the session running; a new demo ends',
    hint: ({ options }) => ({ keys: 'q', word: options.quitCancels || options.browse ? 'quit' : 'detach', rank: 0 }),
    run: quit,
  },
  {
    group: 'Leave',
    keys: ['ctrl-c'],
    label: 'Ctrl-C',
    help: 'ask whether to detach, stop or cancel',
    run: ({ options }) => (options.browse ? { detach: true } : { ui: { question: { kind: 'leave' } } }),
  },
];

function worker(key: string, verb: Parameters<typeof controlWorker>[1], effect: string, rank: number): Binding {
  return {
    group: 'Selected worker',
    keys: [key],
    help: `${verb}: ${effect}`,
    hint(view, layout) {
      const id = selectedWorker(view)?.id;
      const inSight = view.ui.helpRow === null && (sizeOf(layout, 'workers')?.rows ?? 0) > 0;
      if (inSight || id === undefined) return steering(view, key, verb, rank);
      // These keys act on a worker that is out of sight, so even the narrowest footer names it.
      const word = `${verb} ${id}`;
      return key === 'p'
        ? whyNoControl(view) === null && { keys: key, word, rank: 0.7 }
        : steering(view, key, word, rank);
    },
    run: (view) => controlWorker(view, verb),
  };
}

function session(key: string, verb: Parameters<typeof controlSession>[1], effect: string): Binding {
  return { group: 'Whole session', keys: [key], help: `${verb}: ${effect}`, run: (view) => controlSession(view, verb) };
}

function sample(key: string, word: string, help: string, run: typeof cancelSample): Binding {
  const hint = (view: View): Hint | false =>
    inPane(view, 'queue') &&
    selectedSample(view) !== undefined &&
    run(view).refusal === undefined && { keys: key, word, rank: 1 };
  return { group: 'Selected request or job', keys: [key], help, hint, run };
}

function log(keys: string[], help: string, act: (view: LogView, key: string) => LogChange, hint?: Hint): Binding {
  return {
    group: 'Log',
    keys,
    help,
    hint: (view) => inPane(view, 'log') && (hint ?? false),
    run: (view, key) => inLog(view, (shown) => act(shown, key)),
  };
}

/** In a pane with keys of its own, the controls give way to those. */
function steering(view: View, keys: string, word: string, rank: number): Hint | false {
  const { helpRow, focus } = view.ui;
  const later = focus === 'workers' ? 0 : 5;
  return whyNoControl(view) === null && helpRow === null && { keys, word, rank: rank + later };
}

/** Beside the curve, the load's keys come first. */
function loading(view: View, keys: string, word: string, rank: number): Hint | false {
  return inPane(view, 'stages') ? { keys, word, rank: 1 } : steering(view, keys, word, rank);
}

function inPane({ ui }: View, name: View['ui']['focus']): boolean {
  return ui.focus === name && ui.helpRow === null;
}
