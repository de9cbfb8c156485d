import { changeFor } from '../keys/dispatch.js';
import { cursorOf } from '../state/cursor.js';
import { type Notice, PASTE_IGNORED } from '../state/prompt.js';
import { type Change, homePane, type PendingControl, type View } from '../state/view.js';
import { keysOfPaste } from '../text/typing.js';

/** The parts of the view that come from outside, and that no key changes. */
export type Data = Partial<
  Pick<View, 'size' | 'snapshot' | 'unresponsive' | 'answers' | 'report' | 'log' | 'scrollRows'>
>;

export type Action =
  | { type: 'key'; key: string }
  | { type: 'paste'; text: string }
  | { type: 'data'; data: Data }
  | { type: 'control'; control: PendingControl['control'] }
  /** The presses of `+` and `-` have stopped. */
  | { type: 'load-chosen' }
  | { type: 'control-ended'; pending: PendingControl; notice: Notice }
  | { type: 'notice-expired' };

/** The dashboard's one reducer. It is pure: a control goes into `view.controls`, from where a hook sends it. */
export function reduce(view: View, action: Action): View {
  switch (action.type) {
    case 'key':
      return press(view, action.key);
    case 'paste':
      if (view.ui.log.prompt === null) return { ...view, notice: { ...PASTE_IGNORED } };
      return keysOfPaste(action.text).reduce(press, view);
    case 'data': {
      const merged = { ...view, ...action.data };
      // A grid's next configuration may have fewer workers.
      const isGone = merged.snapshot !== null && view.ui.selected >= merged.snapshot.workers.length;
      const next = isGone ? { ...merged, ui: { ...view.ui, selected: 0 } } : merged;
      // Only the first snapshot tells whether the session runs jobs.
      const goesHome = view.snapshot === null && next.snapshot !== null && view.ui.focus === homePane(view);
      return followCursor(goesHome ? { ...next, ui: { ...next.ui, focus: homePane(next) } } : next);
    }
    case 'control':
      return apply(view, { control: action.control });
    case 'load-chosen':
      return sendLoad(view);
    case 'control-ended': {
      const { pending, notice } = action;
      const wantedLoad = view.wantedLoad === pending.load ? null : view.wantedLoad;
      return { ...view, notice, wantedLoad, controls: view.controls.filter((each) => each !== pending) };
    }
    case 'notice-expired':
      return { ...view, notice: null };
  }
}

function press(view: View, key: string): View {
  return followCursor(apply(view, changeFor(view, key)));
}

/** Selects the worker of the job or GPU at the cursor, so that the log is that worker's. */
function followCursor(view: View): View {
  const cursor = cursorOf(view);
  const id =
    cursor.on === 'sample' ? cursor.sample.worker : cursor.on === 'job' ? cursor.job.worker : cursor.worker?.id;
  const selected = view.snapshot?.workers.findIndex((worker) => worker.id === id) ?? -1;
  return selected < 0 || selected === view.ui.selected ? view : { ...view, ui: { ...view.ui, selected } };
}

function apply(before: View, { ui, control, step, load, refusal, detach }: Change): View {
  const view = { ...before, ui: { ...before.ui, ...ui }, wantedLoad: load ?? before.wantedLoad };
  if (refusal !== undefined) return { ...view, notice: { tone: 'refused', text: refusal } };
  if (control !== undefined) return { ...view, notice: null, controls: [...view.controls, { control, step }] };
  // A pending change of the load is sent before leaving. A second press leaves without waiting.
  if (detach) return view.leaving === null ? { ...sendLoad(view), leaving: 'after-load' } : { ...view, leaving: 'now' };
  return view.notice?.tone === 'refused' && (ui || load) ? { ...view, notice: null } : view;
}

function sendLoad(view: View): View {
  const { wantedLoad: load, controls } = view;
  if (load === null || controls.some((each) => each.load === load)) return view;
  const pending: PendingControl = { control: { verb: 'load', [load.knob]: load.value }, step: load.step, load };
  return { ...view, notice: null, controls: [...controls, pending] };
}
