import { type LogChange, type LogView, nextMatch, openFilter, openSearch, toggleMerged } from '../logs/actions.js';
import type { Binding, Hint } from '../state/binding.js';
import { cursorOf, stepWorker } from '../state/cursor.js';
import { whyNoControl } from '../state/questions.js';
import { type Change, type PaneName, runsJobs, type View } from '../state/view.js';
import { TERMINAL_KEYS } from './common-bindings.js';
import {
  cancelSample,
  controlSession,
  controlWorker,
  quit,
  retrySample,
  subjectOf,
  type WorkerVerb,
} from './controls.js';
import { JOB_BINDINGS } from './job-bindings.js';
import { changeLoad, skipStep } from './load-controls.js';
import { inLog } from './moves.js';
import { RANK } from './ranks.js';
import { VIEW_BINDINGS } from './view-bindings.js';

type DashboardBinding = Binding<View, Change>;

/** Every key of the dashboard. Dispatch, the footer, the help and the docs all come from here, in this order. */
export const BINDINGS: readonly DashboardBinding[] = [
  worker('p', 'pause', 'freeze its processes'),
  worker('r', 'resume', 'undo p, h or s; restart it if it is down'),
  worker('x', 'kill', 'end it and its work in flight; on a job, end or remove only that job'),
  worker('h', 'hold', 'send it no new work'),
  worker('s', 'stop', 'let its work finish, then end it'),
  {
    group: 'Worker at the cursor',
    keys: ['[', ']'],
    help: 'select the previous or next worker',
    hint: (view) =>
      inPane(view, 'log') && view.snapshot?.workers.length !== 1 && { keys: '[ ]', word: 'worker', rank: RANK.useful },
    run: (view, key) => stepWorker(view, key === '[' ? -1 : 1),
  },
  {
    ...session('P', 'pause', 'freeze every worker'),
    hint: (view) => controlHint(view, 'P/R/X', 'all', RANK.occasional),
  },
  session('R', 'resume', 'undo P, H or S'),
  session('X', 'cancel', 'kill every worker and end the session'),
  session('H', 'hold', 'send no new work'),
  session('S', 'stop', 'let the work finish, then end the session'),
  {
    group: 'Load',
    keys: ['+', '=', '-'],
    label: '+ -',
    help: 'raise or lower it, which starts a new stage; = is +',
    hint: (view) => [1, -1].some((way) => !changeLoad(view, way).refusal) && loadHint(view, '+/-', 'load'),
    run: (view, key) => changeLoad(view, key === '-' ? -1 : 1),
  },
  {
    group: 'Load',
    keys: ['>'],
    help: 'skip the rest of this stage of a sweep, search or grid',
    hint: (view) => !skipStep(view).refusal && loadHint(view, '>', 'skip'),
    run: skipStep,
  },
  // For a job, the footer offers x, which does the same.
  sample('c', 'cancel it, if it is queued or under way', cancelSample, (view) => !runsJobs(view) && 'cancel'),
  sample('a', 'run it again, if it failed or was cancelled; end a running job and requeue it', retrySample, (view) =>
    runsJobs(view) ? 'requeue' : 'again',
  ),
  ...JOB_BINDINGS,
  log(['/'], 'search', openSearch, () => ({ keys: '/', word: 'search', rank: RANK.pane })),
  log(
    ['n', 'N'],
    'go to the next match, or the previous one',
    (view, key) => nextMatch(view, key === 'n' ? 1 : -1),
    ({ ui }) => ui.log.search !== '' && { keys: 'n N', word: 'match', rank: RANK.pane },
  ),
  log(['&'], 'show only the lines that contain a text', openFilter, () => ({
    keys: '&',
    word: 'filter',
    rank: RANK.pane,
  })),
  log(
    ['m', 'w'],
    "merge all workers' logs, or show the selected worker's",
    (view, key) => (view.state.merged === (key === 'm') ? { state: view.state } : toggleMerged(view)),
    ({ ui }) => ({ ...(ui.log.merged ? { keys: 'w', word: 'one' } : { keys: 'm', word: 'merge' }), rank: RANK.pane }),
  ),
  ...VIEW_BINDINGS,
  ...TERMINAL_KEYS,
  {
    group: 'Leave',
    keys: ['q'],
    help: 'detach and leave the session running; a new demo ends',
    hint: ({ options }) => ({
      keys: 'q',
      word: options.quitCancels || options.browse ? 'quit' : 'detach',
      rank: RANK.leave,
      right: true,
    }),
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

function worker(key: string, verb: WorkerVerb, effect: string): DashboardBinding {
  return {
    group: 'Worker at the cursor',
    keys: [key],
    help: `${verb}: ${effect}`,
    hint: (view) =>
      !controlWorker(view, verb).refusal && {
        keys: key,
        word: `${wordOf(view, verb)}${subjectOf(view, verb)}`,
        rank: rankOf(view, verb),
      },
    run: (view) => controlWorker(view, verb),
  };
}

function wordOf(view: View, verb: WorkerVerb): string {
  const cursor = cursorOf(view);
  return verb === 'kill' && cursor.on === 'job' && cursor.job.state === 'queued' ? 'remove' : verb;
}

/** Of pause and resume, the one that would change the worker's state is offered first. */
function rankOf(view: View, verb: WorkerVerb): number {
  if (verb === 'kill') return RANK.kill;
  if (verb === 'hold' || verb === 'stop') return RANK.rare;
  const inJobs = runsJobs(view) && inPane(view, 'queue');
  const isStopped = ['paused', 'held', 'stopping', 'down'].includes(cursorOf(view).worker?.state ?? '');
  return isStopped === (verb === 'resume') ? RANK.pause : inJobs ? RANK.rare : RANK.useful;
}

function session(key: string, verb: Parameters<typeof controlSession>[1], effect: string): DashboardBinding {
  return { group: 'Whole session', keys: [key], help: `${verb}: ${effect}`, run: (view) => controlSession(view, verb) };
}

function sample(
  key: string,
  help: string,
  run: (view: View) => Change,
  wordFor: (view: View) => string | false,
): DashboardBinding {
  const hint = (view: View): Hint | false => {
    const word = wordFor(view);
    return word !== false && inPane(view, 'queue') && !run(view).refusal && { keys: key, word, rank: RANK.pane };
  };
  return { group: 'Request or job at the cursor', keys: [key], help, hint, run: (view) => run(view) };
}

function log(
  keys: string[],
  help: string,
  act: (view: LogView, key: string) => LogChange,
  hint: (view: View) => Hint | false,
): DashboardBinding {
  return {
    group: 'Log',
    keys,
    help,
    hint: (view) => inPane(view, 'log') && hint(view),
    run: (view, key) => inLog(view, (shown) => act(shown, key)),
  };
}

function controlHint(view: View, keys: string, word: string, rank: number): Hint | false {
  return whyNoControl(view) === null && view.ui.helpRow === null && { keys, word, rank };
}

/** The keys that change the load have a higher priority in the footer while the stages pane has the focus. */
function loadHint(view: View, keys: string, word: string): Hint | false {
  return controlHint(
    view,
    keys,
    word,
    inPane(view, 'stages') ? RANK.pane : inPane(view, 'workers') ? RANK.useful : RANK.occasional,
  );
}

function inPane({ ui }: View, name: PaneName): boolean {
  return ui.focus === name && ui.helpRow === null;
}
