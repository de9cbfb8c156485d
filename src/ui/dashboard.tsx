import type { SessionHandle } from '../engine/protocol/control.js';
import type { Snapshot } from '../engine/protocol/snapshot.js';
import { dispatch } from './keys/dispatch.js';
import { composeFrame, layoutOf } from './screens/frame.js';
import { Store } from './state/store.js';
import type { DashboardOptions } from './state/view.js';
import { callsForBell } from './terminal/alarm.js';
import { Canvas } from './terminal/canvas.js';
import { Terminal } from './terminal/terminal.js';

/** Long enough for a snapshot and a log read that were asked for together to share a frame. */
const GATHER_MS = 20;
/** How long a demo that has lost its terminal waits to see its session end. */
const LAST_WAIT_MS = 3000;

/** Shows a session until it ends or the user leaves. Needs a terminal, and gives it back as it was. */
export function openDashboard(session: SessionHandle, options: DashboardOptions): Promise<'ended' | 'detached'> {
  return new Promise((resolve, reject) => {
    let closed = false;
    let drawTimer: NodeJS.Timeout | undefined;
    let lastWaitTimer: NodeJS.Timeout | undefined;
    let seen: Snapshot | null = null;

    const close = (): void => {
      if (closed) return;
      closed = true;
      clearTimeout(drawTimer);
      clearTimeout(lastWaitTimer);
      store.close();
      canvas.close();
      terminal.restore();
    };
    const leave = (how: 'ended' | 'detached'): void => {
      if (!closed) listen();
      close();
      resolve(how);
    };
    // An error printed on the alternate screen would vanish with it.
    const guarded = (work: () => void): void => {
      try {
        if (!closed) work();
      } catch (error) {
        close();
        reject(error);
      }
    };
    const draw = (): void => {
      drawTimer = undefined;
      listen();
      if (terminal.ready) canvas.draw(composeFrame(store.view(terminal.size()), terminal.theme));
    };
    const listen = (): void => {
      const { snapshot } = store.view(terminal.size());
      if (callsForBell(seen, snapshot)) terminal.bell();
      seen = snapshot;
    };
    const press = (key: string): void => {
      const view = store.view(terminal.size());
      store.apply(dispatch(view, key, layoutOf(view)));
    };
    const paste = (keys: string[]): void => {
      const prompting = (): boolean => store.view(terminal.size()).ui.log.prompt !== null;
      if (!prompting()) store.apply({ refusal: 'Pasted text is ignored.' });
      for (const key of keys) if (prompting()) press(key);
    };
    const drawSoon = (): void => {
      drawTimer ??= setTimeout(guarded, GATHER_MS, draw);
    };

    const terminal = new Terminal({
      onKey: (key) => guarded(() => press(key)),
      onPaste: (keys) => guarded(() => paste(keys)),
      onRedraw: drawSoon,
      onLost() {
        if (closed || lastWaitTimer !== undefined) return;
        lastWaitTimer = setTimeout(leave, options.quitCancels ? LAST_WAIT_MS : 0, 'detached');
        if (options.quitCancels) store.apply({ control: { verb: 'cancel' } });
      },
    });
    const canvas = new Canvas(terminal);
    const store = new Store(session, options, { onChange: drawSoon, onLeave: leave });
    drawSoon();
  });
}
