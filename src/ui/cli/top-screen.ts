import { setFlagsFromString } from 'node:v8';
import { withSession } from '../../engine/client/session-handle.js';
import { signalOwnProcess } from '../../engine/processes/own-process.js';
import { isAlive } from '../../engine/processes/proc.js';
import { identityOf } from '../../engine/protocol/session-folder.js';
import { BenchtopError, messageOf } from '../../engine/util/errors.js';
import { openDashboard } from '../apps/dashboard.js';
import { openTop, type TopSource, type TopStart } from '../apps/top.js';
import type { Notice } from '../state/prompt.js';
import type { TopRequest } from '../state/top.js';
import { MachineMonitor } from './machine-monitor.js';

/** Shows `top` for this machine until the user quits. */
export function showTop(): Promise<void> {
  const monitor = new MachineMonitor();
  const source: TopSource = {
    subscribe(onView) {
      monitor.start(onView);
      return () => void monitor.close();
    },
    perform: (request) => perform(request).finally(() => monitor.refresh()),
  };
  return showSource(source, () => monitor.close());
}

/** Leaving a session's dashboard comes back to `top`. `onHidden` is awaited each time that `top` leaves the screen. */
export async function showSource(source: TopSource, onHidden?: () => Promise<void>): Promise<void> {
  // At one frame a second, inlining costs V8's compiler more CPU than it saves.
  setFlagsFromString('--no-turbo-inlining');
  for (let start: TopStart = {}; ; ) {
    const { exit, ui } = await openTop(source, start).finally(onHidden);
    if (exit === 'quit') return;
    const notice = await attachTo(exit.attach).catch(
      (error: unknown): Notice => ({ tone: 'failed', text: messageOf(error) }),
    );
    if (notice === 'lost') return;
    start = { ui, notice };
  }
}

async function perform({ action, process, session }: TopRequest): Promise<string> {
  if (session === undefined) return signalOwnProcess(process, action);
  return controlWorker(process.pid, isAlive(identityOf(process)), session);
}

/** Sends a control to the worker of a process, if that process still runs. */
export async function controlWorker(
  pid: number,
  stillRuns: boolean,
  session: NonNullable<TopRequest['session']>,
): Promise<string> {
  // By now the worker may run the next job, which the question did not name.
  if (!stillRuns) throw new BenchtopError(`Process ${pid} has already ended, so nothing was done.`);
  return withSession(session.folder, (handle) => handle.control(session.control));
}

/** Opens a session's dashboard, and returns what `top` should say afterwards. */
function attachTo(folder: string): Promise<Notice | 'lost' | null> {
  return withSession(folder, async (session) => {
    const departure = await openDashboard(session, { readOnly: false, quitCancels: false, pane: null, browse: false });
    if (departure !== 'ended') return departure === 'lost' ? departure : null;
    const { session: id, state } = await session.snapshot();
    return { tone: 'done', text: `${id} has ended: ${state}. For its results, run: benchtop report ${id}` };
  });
}
