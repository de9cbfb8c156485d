import { topChangeFor } from '../keys/top/dispatch.js';
import type { MachineView } from '../state/machine.js';
import { type Notice, PASTE_IGNORED } from '../state/prompt.js';
import type { TopRequest, TopView } from '../state/top.js';
import { keysOfPaste } from '../text/typing.js';

/** The charts are drawn again after this many readings. */
const CHART_EVERY = 5;

type TopAction =
  | { type: 'key'; key: string }
  | { type: 'paste'; text: string }
  | { type: 'reading'; machine: MachineView }
  | { type: 'data'; data: Partial<Pick<TopView, 'size' | 'scrollRows' | 'notice'>> }
  | { type: 'request-ended'; request: TopRequest; notice: Notice };

/** The one reducer of `top`. It is pure: a signal goes into `view.requests`, from where a hook sends it. */
export function reduceTop(view: TopView, action: TopAction): TopView {
  switch (action.type) {
    case 'key':
      return press(view, action.key);
    case 'paste':
      return view.ui.typing ? keysOfPaste(action.text).reduce(press, view) : { ...view, notice: { ...PASTE_IGNORED } };
    case 'reading': {
      const { machine } = action;
      const readings = view.charted.readings + 1;
      const history = readings <= CHART_EVERY || readings % CHART_EVERY === 0 ? machine.history : view.charted.history;
      return { ...view, machine, charted: { history, readings } };
    }
    case 'data':
      return { ...view, ...action.data };
    case 'request-ended':
      return { ...view, notice: action.notice, requests: view.requests.filter((each) => each !== action.request) };
  }
}

function press(view: TopView, key: string): TopView {
  if (view.exit !== null) return view;
  const { ui, request, refusal, exit = null } = topChangeFor(view, key);
  const kept = ui?.question || (ui && view.notice?.tone === 'refused') ? null : view.notice;
  const pending: Notice | undefined = request && {
    tone: 'pending',
    text: `waiting for process ${request.process.pid}…`,
  };
  return {
    ...view,
    ui: { ...view.ui, ...ui },
    notice: refusal === undefined ? (pending ?? kept) : { tone: 'refused', text: refusal },
    requests: request ? [...view.requests, request] : view.requests,
    exit,
  };
}
